// What this worker sees of one topic's producers, for as long as somebody keeps asking.
import { randomUUID } from 'node:crypto'
import { BATCH_HEADER_BYTES, BatchField } from '../../../schemas/kafka/batch.ts'
import type { ProduceResponse } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { keyOf } from '../router.ts'
import type { Pace, Sender, SentBatches } from '../service.ts'
import { Ledger } from './ledger.ts'

const MAX_CONNECTIONS = 1000
const MAX_CLIENT_ID_LENGTH = 100
/** A busy transactional producer gets these all the time, and they come before any append. */
const NOT_STORED = new Set<number | undefined>([
  ErrorCode.CONCURRENT_TRANSACTIONS,
  ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER,
])

type Tally = { -readonly [K in keyof Pace]: Pace[K] } & { firstMs: number; unanswered: number }

export class Watch {
  readonly id = randomUUID()
  readonly ledger = new Ledger()
  readonly #partitions: number
  readonly #tallies = new Map<object, Tally>()

  constructor(partitions: number) {
    this.#partitions = partitions
  }

  fits(partitions: number): boolean {
    return partitions <= this.#partitions
  }

  sent({ connection, clientId, host }: Sender, answer: Promise<unknown>): void {
    const known = this.#tallies.get(connection)
    if (known === undefined && this.#tallies.size >= MAX_CONNECTIONS) return
    const tally = known ?? {
      client: `${clientId.slice(0, MAX_CLIENT_ID_LENGTH)} at ${host}`,
      requests: 0,
      spanMs: 0,
      overlaps: false,
      firstMs: performance.now(),
      unanswered: 0,
    }
    this.#tallies.set(connection, tally)
    tally.requests++
    tally.spanMs = performance.now() - tally.firstMs
    if (tally.unanswered++ > 0) tally.overlaps = true
    const settle = (): number => tally.unanswered--
    answer.then(settle, settle)
  }

  /** Even an error may follow an append, as a timeout while replicating does. */
  answered(batches: SentBatches, response: ProduceResponse | undefined): void {
    const ofTopic = response?.responses.find((each) => keyOf(each) === keyOf(batches))
    const outcomes = new Map(ofTopic?.partitionResponses.map((each) => [each.index, each]))
    for (const { index, records } of batches.partitionData) {
      if (index < 0 || index >= this.#partitions) continue
      if (records === null || records.length < BATCH_HEADER_BYTES) continue
      const count = Math.max(0, records.readInt32BE(BatchField.recordCount))
      const outcome = outcomes.get(index)
      if (outcome?.errorCode === ErrorCode.NONE) {
        this.ledger.acknowledge(index, outcome.baseOffset, count)
      } else if (!NOT_STORED.has(outcome?.errorCode)) this.ledger.lose(index, count)
    }
  }

  paces(): Pace[] {
    return [...this.#tallies.values()].map(({ firstMs, unanswered, ...pace }) => pace)
  }
}
