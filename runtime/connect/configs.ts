// Kafka Connect's routes that create, show, change and delete connectors.
import type { FastifyInstance, FastifyReply } from 'fastify'
import { IcebridgeError } from '../../schemas/errors.ts'
import { type ConnectorCatalog, checkName, type Snapshot } from '../connectors/catalog.ts'
import { classIn } from '../connectors/classes.ts'
import { type Definition, noSuchConnector } from '../connectors/definitions.ts'
import { mask, unmask } from '../connectors/masking.ts'
import type { TopicTracker } from '../connectors/topics.ts'
import type { AnyConnector } from '../host/parts.ts'
import type { DesiredState } from '../services.ts'
import { choice, parseSetting, type SettingTexts } from '../settings.ts'
import { type ByName, configIn, objectIn } from './requests.ts'

const INITIAL_STATE = choice('How it begins.', ['running', 'paused', 'stopped'], 'running')

export function shownConfig({ part, planner }: Snapshot): SettingTexts {
  return { ...mask(part, planner.config), name: planner.connector }
}

function infoOf(snapshot: Snapshot): object {
  const { name, type } = snapshot.status
  const tasks = snapshot.tasks.map(({ id }) => ({ connector: name, task: id }))
  return { name, config: shownConfig(snapshot), tasks, type }
}

function builtIn(name: string, consequence: string): IcebridgeError {
  return new IcebridgeError('invalid', `The connector ${name} is built in, so ${consequence}.`)
}

function refuseManaged(part: AnyConnector | undefined): void {
  if (part?.managedBy === undefined) return
  const message = `A ${part.name} connector is created and deleted only by ${part.managedBy}.`
  throw new IcebridgeError('invalid', message)
}

/** Two of a built-in class would do the same work under different leases, and so unfenced. */
function refuseTwin(name: string, config: SettingTexts, others: readonly Snapshot[]): void {
  const own = others.find(({ planner }) => planner.connector === name)?.planner
  if (own && own.origin !== 'user' && classIn(own.config) === classIn(config)) return
  for (const { planner } of others) {
    if (planner.origin === 'user') continue
    const isSameClass = classIn(planner.config) === classIn(config)
    if (planner.connector === name && !isSameClass) throw builtIn(name, 'its class cannot change')
    if (planner.connector !== name && isSameClass) {
      throw builtIn(planner.connector, 'there can be no other of its class')
    }
  }
}

export function addConfigRoutes(
  http: FastifyInstance,
  catalog: ConnectorCatalog,
  tracker: TopicTracker,
): void {
  /** `configFor` runs under the connector's lock, and its result may have masks in it. */
  async function save(
    reply: FastifyReply,
    name: string,
    initial: DesiredState,
    configFor: (stored: Definition | undefined) => SettingTexts,
  ): Promise<object> {
    checkName(name)
    const existing = await catalog.snapshots()
    const isNew = await catalog.definitions.save(name, initial, 'user', (stored) => {
      const given = configFor(stored)
      if ((given.name?.trim() || name) !== name) {
        const message = `The config names the connector ${given.name}, and the request ${name}. Make them the same.`
        throw new IcebridgeError('invalid', message)
      }
      const part = catalog.classFor(given)
      if (stored === undefined || classIn(stored.config) !== part.name) refuseManaged(part)
      const plain = unmask(part, given, stored?.config)
      const config = catalog.checked({ ...plain, name })
      refuseTwin(name, config, existing)
      return config
    })
    if (isNew) reply.code(201).header('location', `/connectors/${encodeURIComponent(name)}`)
    else await catalog.reviveFailed(name)
    return infoOf(await catalog.snapshot(name))
  }

  http.get<ByName>('/connectors', async ({ query }) => {
    const snapshots = await catalog.snapshots()
    if (query.expand === undefined) return snapshots.map(({ status }) => status.name)
    const expand = [query.expand].flat()
    return Object.fromEntries(
      snapshots.map((snapshot) => [
        snapshot.status.name,
        {
          ...(expand.includes('status') && { status: snapshot.status }),
          ...(expand.includes('info') && { info: infoOf(snapshot) }),
        },
      ]),
    )
  })

  http.post('/connectors', async ({ body }, reply) => {
    const request = objectIn(body, 'The body')
    const config = configIn(request.config)
    const name = typeof request.name === 'string' ? request.name.trim() : ''
    const initial = parseSetting(
      'initial_state',
      INITIAL_STATE,
      String(request.initial_state ?? ''),
    )
    return save(reply, name, initial, (stored) => {
      if (stored === undefined) return config
      const message = `There is already a connector named ${name}. PUT its config to change it.`
      throw new IcebridgeError('conflict', message)
    })
  })

  http.get<ByName>('/connectors/:name', async ({ params }) =>
    infoOf(await catalog.snapshot(params.name)),
  )

  http.delete<ByName>('/connectors/:name', async ({ params: { name } }, reply) => {
    const { planner, part } = await catalog.snapshot(name)
    refuseManaged(part)
    if (planner.origin !== 'user') throw builtIn(name, 'it cannot be deleted. Pause it instead')
    await catalog.remove(name)
    await tracker.reset(name)
    return reply.code(204).send()
  })

  http.get<ByName>('/connectors/:name/config', async ({ params }) =>
    shownConfig(await catalog.snapshot(params.name)),
  )

  http.put<ByName>('/connectors/:name/config', async ({ params, body }, reply) =>
    save(reply, params.name, 'running', () => configIn(body)),
  )

  http.patch<ByName>('/connectors/:name/config', async ({ params: { name }, body }, reply) =>
    save(reply, name, 'running', (stored) => {
      if (stored === undefined) throw noSuchConnector(name)
      // Starting from the masks keeps a change of class from laying a password bare.
      const masked = mask(catalog.classes.find(classIn(stored.config)), stored.config)
      return configIn({ ...masked, ...objectIn(body, 'The body') })
    }),
  )
}
