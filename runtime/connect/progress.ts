// Kafka Connect's routes for what a connector has done: its offsets, and the topics that it used.
import type { FastifyInstance } from 'fastify'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { ConnectorCatalog } from '../connectors/catalog.ts'
import { classIn } from '../connectors/classes.ts'
import type { OffsetStore } from '../connectors/offsets.ts'
import type { TopicTracker } from '../connectors/topics.ts'
import type { ConnectorOffset, ConnectorStatus } from '../services.ts'
import { type ByName, objectIn } from './requests.ts'

const MAX_PARTITION = 2n ** 31n - 1n
const MAX_OFFSET = 2n ** 63n - 1n

/** Tools send these as numbers or as text. */
function wholeNumber(value: unknown, field: string, max: bigint): bigint {
  const digits = typeof value === 'object' ? '' : String(value)
  if (/^\d{1,19}$/.test(digits) && BigInt(digits) <= max) return BigInt(digits)
  throw new IcebridgeError('invalid', `A sink's offset needs a ${field} from 0 to ${max}.`)
}

function sinkOffset({ partition, offset }: ConnectorOffset): ConnectorOffset {
  const { kafka_topic } = partition
  if (typeof kafka_topic !== 'string' || kafka_topic === '') {
    throw new IcebridgeError('invalid', "A sink's partition needs a kafka_topic.")
  }
  const kafka_partition = wholeNumber(partition.kafka_partition, 'kafka_partition', MAX_PARTITION)
  return {
    partition: { kafka_topic, kafka_partition },
    offset: offset && {
      kafka_offset: wholeNumber(offset.kafka_offset, 'kafka_offset', MAX_OFFSET),
    },
  }
}

function offsetsIn(body: unknown, type: ConnectorStatus['type']): ConnectorOffset[] {
  const { offsets } = objectIn(body, 'The body')
  if (!Array.isArray(offsets) || offsets.length === 0) {
    throw new IcebridgeError('invalid', 'The body must have a list of at least one in "offsets".')
  }
  const given = offsets.map((item) => {
    const { partition, offset } = objectIn(item, 'Each of the offsets')
    return {
      partition: objectIn(partition, 'A partition'),
      offset: offset === null ? null : objectIn(offset, 'An offset that is not null'),
    }
  })
  return type === 'sink' ? given.map(sinkOffset) : given
}

export function addOffsetRoutes(
  http: FastifyInstance,
  catalog: ConnectorCatalog,
  store: OffsetStore,
): void {
  async function changeable(name: string): Promise<ConnectorStatus> {
    const { planner, status } = await catalog.snapshot(name)
    if (planner.origin === 'user') return status
    if (catalog.classes.find(classIn(planner.config))?.managedBy !== undefined) return status
    const message = `The connector ${name} is built in, and has no offsets that could be changed.`
    throw new IcebridgeError('invalid', message)
  }

  // A source may take its offsets from its records: a row's key, say.
  const showsRecords = { config: { showsRecords: true } }
  http.get<ByName>('/connectors/:name/offsets', showsRecords, async ({ params }) => {
    const { planner } = await catalog.snapshot(params.name)
    return { offsets: await store.read(planner.connector) }
  })

  http.patch<ByName>('/connectors/:name/offsets', async ({ params: { name }, body }) => {
    const offsets = offsetsIn(body, (await changeable(name)).type)
    await catalog.definitions.whileStopped(name, (within) => store.write(within, name, offsets))
    return { message: `The offsets of ${name} have been altered successfully.` }
  })

  http.delete<ByName>('/connectors/:name/offsets', async ({ params: { name } }) => {
    await changeable(name)
    await catalog.definitions.whileStopped(name, (within) => store.clear(within, name))
    return { message: `The offsets of ${name} have been reset successfully.` }
  })
}

export function addTopicRoutes(
  http: FastifyInstance,
  catalog: ConnectorCatalog,
  tracker: TopicTracker,
): void {
  http.get<ByName>('/connectors/:name/topics', async ({ params: { name } }) => {
    await catalog.snapshot(name)
    return { [name]: { topics: await tracker.topicsOf(name) } }
  })

  http.put<ByName>('/connectors/:name/topics/reset', async ({ params: { name } }, reply) => {
    await catalog.snapshot(name)
    await tracker.reset(name)
    return reply.code(202).send()
  })
}
