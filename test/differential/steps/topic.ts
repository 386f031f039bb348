// The topic that a run works on, and what its script knows of it.
import { CreateTopics, ListOffsets } from '../../../schemas/kafka/codec.ts'
import { entries, only } from '../../interop/gateway/wire.ts'
import type { Dice } from '../../support/dice.ts'
import { eventually } from '../../support/eventually.ts'
import { type Client, PATIENCE } from '../client.ts'
import { ask, type Script, type Step } from '../step.ts'

export const TOPIC = 'orders'
/** Classic on both targets, so that a transaction can span both kinds. */
export const CLASSIC_TOPIC = 'audit'
export const PARTITIONS = [0, 1]
export const NO_SUCH_PARTITION = 7
export const MAX_BATCH_BYTES = 4000
/** Records have times within this span from their era, in no order. */
export const ERA_MS = 200

export const LATEST = -1n
export const EARLIEST = -2n

/** Three centuries. */
const NEVER_MS = '10000000000000'
/** Before and after the times of markers, which come from the clock. */
const ERAS = [Date.UTC(2020, 0), Date.UTC(2200, 0), Date.UTC(2200, 0)]

export interface Topic {
  readonly eraMs: number
  readonly isStampedByLog: boolean
  /** Compaction may have taken markers and aborted records out of the candidate's log. */
  readonly hasGaps?: boolean
}

export interface Bounds {
  readonly start: number
  readonly end: number
}

async function listOffset(
  client: Client,
  alias: string,
  partitionIndex: number,
  timestamp: bigint,
) {
  const topics = [{ name: client.name(alias), partitions: [{ partitionIndex, timestamp }] }]
  const response = await client.call(ListOffsets, 7, { replicaId: -1, topics })
  return only(only(response.topics).partitions)
}

function create(alias: string, configs: Record<string, string>): Step {
  return {
    name: 'CreateTopics',
    args: { alias, configs },
    async play(client) {
      const topic = {
        name: client.name(alias),
        numPartitions: PARTITIONS.length,
        replicationFactor: 1,
        configs: entries({ ...configs, ...(alias === TOPIC && client.target.topicConfigs) }),
      }
      const { topics } = await client.call(CreateTopics, 7, { topics: [topic], timeoutMs: 60_000 })
      const { errorCode, errorMessage, topicId } = only(topics)
      if (errorCode !== 0) throw new Error(`Creating ${alias} failed: ${errorMessage}`)
      client.topicIds.set(alias, topicId)
      for (const partition of PARTITIONS) {
        const isLed = async () => !(await listOffset(client, alias, partition, LATEST)).errorCode
        await eventually(isLed, PATIENCE)
      }
    },
  }
}

export function* createTopics(dice: Dice): Script<Topic> {
  const isStampedByLog = dice.oneIn(5)
  yield create(TOPIC, {
    'message.timestamp.type': isStampedByLog ? 'LogAppendTime' : 'CreateTime',
    'cleanup.policy': dice.pick(['delete', 'delete', 'delete', 'compact', 'compact,delete']),
    'max.message.bytes': String(MAX_BATCH_BYTES),
    'message.timestamp.after.max.ms': NEVER_MS,
    // Nothing may happen by the clock.
    'retention.ms': '-1',
    'segment.ms': NEVER_MS,
    'min.compaction.lag.ms': NEVER_MS,
  })
  yield create(CLASSIC_TOPIC, {})
  return { eraMs: dice.pick(ERAS), isStampedByLog }
}

export function pickPartitions(dice: Dice): number[] {
  if (dice.oneIn(25)) return [dice.pick(PARTITIONS), NO_SUCH_PARTITION]
  return dice.pick([[0], [0], [0], [1], [0, 1], [1, 0]])
}

/** Also waits for the candidate to have as many offsets as the reference, markers included. */
export function boundsOf(partition: number): Script<Bounds> {
  return ask({
    name: 'bounds',
    args: { partition },
    isEventual: true,
    play: async (client) => ({
      start: Number((await listOffset(client, TOPIC, partition, EARLIEST)).offset),
      end: Number((await listOffset(client, TOPIC, partition, LATEST)).offset),
    }),
  })
}

/** By partition. The table of allowed differences needs them for answers that lack them. */
export function* logStarts(): Script<number[]> {
  const starts: number[] = []
  for (const partition of PARTITIONS) starts.push((yield* boundsOf(partition)).start)
  return starts
}

/** Mostly in the log, and often at or just beyond one of its ends. */
export function* pickOffset(dice: Dice, partition: number): Script<bigint> {
  if (partition === NO_SUCH_PARTITION) return 0n
  const { start, end } = yield* boundsOf(partition)
  const edge = dice.pick([start - 1, start, start, start, end, end + 1])
  return BigInt(dice.oneIn(3) ? edge : dice.between(start, end))
}
