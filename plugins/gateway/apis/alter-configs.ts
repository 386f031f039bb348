// AlterConfigs and IncrementalAlterConfigs: each side gets its settings, and the fence stays.
import { IcebridgeError } from '../../../schemas/errors.ts'
import {
  AlterConfigs,
  type AlterConfigsResponse,
  IncrementalAlterConfigs,
} from '../../../schemas/kafka/codec.ts'
import { ConfigResource } from '../../../schemas/kafka/configs.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { type Failure, failureOf } from '../../../schemas/kafka/failure.ts'
import {
  applyEdits,
  changesBetween,
  DISKLESS_KEY,
  type Edit,
  isSwitch,
  kafkasOwn,
  wantsDiskless,
} from '../../topics/service.ts'
import { type Call, shellHandler } from '../handler.ts'
import { withFence } from '../shells.ts'
import { RESERVED } from '../stand-ins.ts'
import { assertSteady } from './failure.ts'

interface Resource {
  resourceType: number
  resourceName: string
  configs: Edit[]
}
type AlterCall = Call<{ resources: Resource[]; validateOnly: boolean }, AlterConfigsResponse>

/** The older API replaces all of Kafka's settings. Ours stay unless they are named. */
type Mode = 'replace' | 'edit'

export const alterConfigs = shellHandler(AlterConfigs, { min: 0, max: 2 }, (call) =>
  alter(call as AlterCall, 'replace'),
)

export const incrementalAlterConfigs = shellHandler(
  IncrementalAlterConfigs,
  { min: 0, max: 1 },
  (call) => alter(call as AlterCall, 'edit'),
)

async function alter(call: AlterCall, mode: Mode): Promise<AlterConfigsResponse> {
  const { router, inFlight, standIns } = call.gateway
  const refsOf = (resources: readonly Resource[]): { name: string }[] =>
    resources.filter(isTopic).map(({ resourceName }) => ({ name: resourceName }))
  const place = await router.locate(refsOf(call.body.resources), 'reads')
  const isKafkas = (resource: Resource): boolean => {
    if (!isTopic(resource)) return true
    if (standIns.has({ name: resource.resourceName })) return false
    const { to, topic } = place({ name: resource.resourceName })
    return to === 'kafka' && topic === undefined && !resource.configs.some(isSwitch)
  }
  const resources = call.body.resources.filter(isKafkas)
  const ours = call.body.resources.filter((resource) => !isKafkas(resource))
  const response = await inFlight.track(
    refsOf(resources),
    call.forward({ ...call.body, resources }),
  )

  for (const resource of ours) {
    const name = resource.resourceName
    const altered = inFlight.track([{ name }], alterTopic(call, resource, mode))
    const outcome = await altered.catch(failureOf)
    response.responses.push({ resourceType: ConfigResource.TOPIC, resourceName: name, ...outcome })
  }
  return response
}

function isTopic({ resourceType }: Resource): boolean {
  return resourceType === ConfigResource.TOPIC
}

async function alterTopic(call: AlterCall, resource: Resource, mode: Mode): Promise<Failure> {
  const { topics } = call.gateway
  const { validateOnly } = call.body
  const ask = async (configs: Edit[], validateOnly: boolean): Promise<Failure> => {
    const resources = [{ ...resource, configs }]
    const [result] = (await call.forward({ resources, validateOnly })).responses
    return result ?? { errorCode: ErrorCode.UNKNOWN_SERVER_ERROR, errorMessage: null }
  }
  // Kafka goes first, so that a client learns nothing about a topic that it may not alter.
  const verdict = await ask(kafkasOwn(resource.configs, topics.declared()), true)
  if (verdict.errorCode !== ErrorCode.NONE) return verdict

  const ref = { name: resource.resourceName }
  if (call.gateway.standIns.has(ref)) return RESERVED
  const { to, topic } = (await call.settle([ref], 'reads', 'checked by Kafka'))(ref)
  if (to !== 'kafka' && to !== 'log') {
    throw new IcebridgeError('unavailable', `${ref.name} is changing. Try again.`)
  }
  const declared = topic === undefined ? {} : topics.declared()
  const kafkas = kafkasOwn(resource.configs, declared)
  const isDiskless = topic?.reads === 'log'
  assertStays(resource, isDiskless)
  if (topic === undefined) return ask(kafkas, validateOnly)
  assertSteady(topics, topics.byId(topic.id) ?? topic)
  const kept = Object.entries(topic.settings).filter(
    ([key]) => mode === 'edit' || Object.hasOwn(declared, key),
  )
  const after = applyEdits(Object.fromEntries(kept), topic.defaults, resource.configs)
  await topics.check(topic.name, after)
  if (validateOnly) return verdict

  const outcome = await ask(isDiskless ? withFence(kafkas) : kafkas, false)
  if (outcome.errorCode === ErrorCode.NONE) {
    await topics.configure(topic.id, changesBetween(topic.settings, after))
  }
  return outcome
}

function assertStays({ resourceName, configs }: Resource, isDiskless: boolean): void {
  if ((wantsDiskless(configs) ?? isDiskless) === isDiskless) return
  const remedy = isDiskless
    ? 'A topic changes its storage only through "icebridge migrate" and its rollback'
    : `Run "icebridge migrate ${resourceName}" instead`
  throw new IcebridgeError('invalid', `${DISKLESS_KEY} is fixed at creation. ${remedy}.`)
}
