// A coordinator, one marker partition and a log in memory, for orders of events that are rare in life.
import type { KafkaClient } from '../../../plugins/classic/service.ts'
import type { Log, MarkerRun } from '../../../plugins/diskless/service.ts'
import { DISKLESS, type Topic, type Topics } from '../../../plugins/topics/service.ts'
import { Coordinators } from '../../../plugins/transactions/coordinators.ts'
import { Drains } from '../../../plugins/transactions/drain.ts'
import type { Enrolment } from '../../../plugins/transactions/enrolment.ts'
import type { MarkerTopics } from '../../../plugins/transactions/marker-topics.ts'
import { markerTopicOf } from '../../../plugins/transactions/names.ts'
import type { FetchRequest } from '../../../schemas/kafka/codec.ts'
import { encodeMarker } from '../../../schemas/kafka/marker.ts'

export const TRANSACTION = { transactionalId: 'pay', producerId: 7n, producerEpoch: 3 }
export const TOPIC: Topic = {
  ...DISKLESS,
  id: 'a-b_c',
  name: 'payments',
  partitions: 1,
  epoch: 1,
  settings: {},
  defaults: {},
  deleted: false,
  marks: { transactional: true, markerTopicId: 'marker-id' },
}
const NAME = markerTopicOf(TOPIC)

export function markerBatch(baseOffset: bigint, producerId = TRANSACTION.producerId): Buffer {
  const verdict = { isCommit: true, coordinatorEpoch: 0 }
  return encodeMarker(verdict, 0n, { ...TRANSACTION, producerId, baseOffset })
}

export class Stage {
  /** The APIs that were called, in order. */
  readonly calls: string[] = []
  /** The source offsets in each write to the log. */
  readonly writes: (bigint | undefined)[][] = []
  /** Answers to AddPartitionsToTxn, before it succeeds. */
  readonly addErrors: number[] = []
  /** Run once, just before the API is answered. */
  readonly before = new Map<string, () => void>()
  state = 'Ongoing'
  cursor = 0n
  readonly #batches: Buffer[] = []

  readonly enrolment: Enrolment = {
    kafka: { call: async ({ name }, request) => this.#answer(name, request) } as KafkaClient,
    coordinators: new Coordinators(),
    markerTopics: { prepare: async (topic) => topic } as MarkerTopics,
    drains: new Drains(
      {
        topics: { byId: () => TOPIC } as Partial<Topics> as Topics,
        log: {
          markerCursors: async () => [this.cursor],
          appendMarkers: async (runs) => this.#store(runs),
        } as Partial<Log> as Log,
      },
      () => undefined,
    ),
    transaction: TRANSACTION,
    signal: new AbortController().signal,
  }

  /** The coordinator writes a marker. */
  mark(producerId?: bigint): void {
    this.#batches.push(markerBatch(BigInt(this.#batches.length), producerId))
  }

  async #store(runs: readonly MarkerRun[]): Promise<void> {
    const offsets = runs.flatMap(({ markers }) => markers.map(({ sourceOffset }) => sourceOffset))
    this.writes.push(offsets)
    await new Promise(setImmediate)
    this.cursor = (offsets.at(-1) ?? -1n) + 1n
  }

  #answer(api: string, request: unknown): unknown {
    this.calls.push(api)
    this.before.get(api)?.()
    this.before.delete(api)
    const found = { partitionIndex: 0, errorCode: 0 }
    if (api === 'FindCoordinator') return { errorCode: 0, nodeId: 1 }
    if (api === 'AddPartitionsToTxn') {
      const resultsByPartition = [{ ...found, partitionErrorCode: this.addErrors.shift() ?? 0 }]
      return { resultsByTopicV3AndBelow: [{ name: NAME, resultsByPartition }] }
    }
    if (api === 'DescribeTransactions') {
      const topics = [{ topic: NAME, partitions: [0] }]
      const described = { ...TRANSACTION, errorCode: 0, transactionState: this.state, topics }
      return { transactionStates: [described] }
    }
    const topic = { name: NAME, topicId: 'marker-id', errorCode: 0 }
    const offset = BigInt(this.#batches.length)
    if (api !== 'Fetch') {
      return { topics: [{ ...topic, partitions: [{ ...found, offset, leaderId: 1 }] }] }
    }
    const from = Number((request as FetchRequest).topics[0]?.partitions[0]?.fetchOffset)
    const records = Buffer.concat(this.#batches.slice(from))
    return { errorCode: 0, responses: [{ ...topic, partitions: [{ ...found, records }] }] }
  }
}
