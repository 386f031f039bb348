// Reads from the log what a rollback has yet to replay, and compares Kafka's records with it.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { splitBatches } from '../../../schemas/kafka/batch.ts'
import { ErrorCode, errorName } from '../../../schemas/kafka/error-codes.ts'
import type { KafkaRecords } from '../../classic/service.ts'
import type { Log } from '../../diskless/service.ts'
import { isReplayOf, type Outgoing, outgoing } from './batches.ts'
import type { Cursor } from './state.ts'

/** A read holds at most this, or one batch. */
const READ_BYTES = 16 * 2 ** 20
const PARTITION_BYTES = 2 ** 20
const LATEST = -1n

export interface Pending {
  readonly batches: Outgoing[]
  /** Why the log cannot give the next batch, now or later. */
  readonly failure?: string
}

export interface Audit {
  /** As far as the two agree. */
  readonly cursor: Cursor
  readonly failure?: string | undefined
}

export class LogReader {
  readonly #log: Log
  readonly #topicId: string
  readonly #scratchId: bigint

  constructor(log: Log, topicId: string, scratchId: bigint) {
    this.#log = log
    this.#topicId = topicId
    this.#scratchId = scratchId
  }

  /** From the database. Unlike a look at the bounds, this also renews what fetches go by. */
  ends(partitions: number): Promise<bigint[]> {
    const ends = Array.from({ length: partitions }, async (_, partition) => {
      const found = await this.#log.listOffset({ topicId: this.#topicId, partition }, LATEST)
      if (found.errorCode) throw unreadable(partition, found.errorCode)
      return found.offset
    })
    return Promise.all(ends)
  }

  /** In the order asked. Later partitions may get nothing, for lack of room. */
  async read(wanted: readonly (readonly [partition: number, Cursor])[]): Promise<Pending[]> {
    const place = { topicId: this.#topicId, maxBytes: PARTITION_BYTES }
    const reads = wanted.map(([partition, { offset }]) => ({ ...place, partition, offset }))
    const fetched = await this.#log.fetch(reads, READ_BYTES)
    return wanted.map(([partition, cursor], index) => {
      const {
        errorCode = ErrorCode.UNKNOWN_SERVER_ERROR,
        records = [],
        damage,
      } = fetched[index] ?? {}
      const isDeleted = errorCode === ErrorCode.OFFSET_OUT_OF_RANGE
      if (errorCode && !isDeleted) throw unreadable(partition, errorCode, damage)
      const batches = outgoing(records.flatMap(splitBatches), cursor, this.#scratchId)
      if (!isDeleted && (batches.length > 0 || records.length === 0)) return { batches }
      const failure = `the log no longer has offset ${cursor.offset} of partition ${partition}`
      return { batches, failure }
    })
  }

  /** Kafka's end says how many records it has, not whose: a bypassing producer's look the same. */
  async audit(
    partition: number,
    from: Cursor,
    to: bigint,
    readKafka: (offset: bigint) => Promise<KafkaRecords | undefined>,
  ): Promise<Audit> {
    let cursor = from
    while (cursor.offset < to) {
      const [{ batches, failure } = { batches: [] }] = await this.read([[partition, cursor]])
      if (failure) return { cursor, failure }
      const fetched = await readKafka(cursor.offset)
      if (fetched === undefined) {
        return {
          cursor,
          failure: `Kafka has deleted offset ${cursor.offset} of partition ${partition}`,
        }
      }
      const inKafka = splitBatches(fetched.records)
      if (batches.length === 0 || inKafka.length === 0) {
        throw unreadable(partition, ErrorCode.OFFSET_NOT_AVAILABLE)
      }
      for (const [index, found] of inKafka.entries()) {
        const expected = batches[index]
        if (expected === undefined) break
        if (!isReplayOf(expected, found)) return { cursor, failure: bypassed(partition, cursor) }
        cursor = expected.next
      }
    }
    return { cursor }
  }
}

function bypassed(partition: number, { offset }: Cursor): string {
  return `a producer that bypasses the gateway took offset ${offset} of partition ${partition} in Kafka`
}

function unreadable(partition: number, errorCode: number, damage = ''): IcebridgeError {
  const message =
    `Partition ${partition} cannot be read (${errorName(errorCode)}). ${damage}`.trim()
  return new IcebridgeError('unavailable', message)
}
