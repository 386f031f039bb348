// Takes writes through upload and commit to their answers.
import { IcebridgeError } from '../../schemas/errors.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import {
  type Committed,
  nameOf,
  type OffsetMap,
  type Placement,
  type Upload,
} from '../offset-map/service.ts'
import type { ObjectStore } from '../storage/service.ts'
import { refusal } from './admission.ts'
import { FailedSequences } from './failed-sequences.ts'
import { type FlushLimits, FlushQueue } from './flush-queue.ts'
import type { ReportFailure } from './reading.ts'
import type { Appended } from './service.ts'
import { type LaidOut, layOut, type ProduceWrite, type Write } from './writes.ts'

export interface Writing {
  readonly wal: Pick<ObjectStore, 'put'>
  readonly offsets: OffsetMap
  readonly reportFailure: ReportFailure
  /** Called before any producer is answered, so that it can read what it wrote. */
  committed(object: LaidOut, committed: Committed, begunMs: number): void
}

const NOT_STORED = refusal(
  ErrorCode.KAFKA_STORAGE_ERROR,
  "The object store or the database failed, as the worker's log explains. Send the batch again.",
)

/** The commit's retriable refusals that also hold for the connection's later batches. */
const BLOCKING_CODES = new Set<number>([
  ErrorCode.NOT_ENOUGH_REPLICAS,
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
])

function isSentAgain({ errorCode, needsPermit }: Appended): boolean {
  return (
    needsPermit ?? (errorCode === ErrorCode.KAFKA_STORAGE_ERROR || BLOCKING_CODES.has(errorCode))
  )
}

function isUnanswered(write: Write): boolean {
  return write.answer !== undefined
}

export class WalWriter {
  readonly #writing: Writing
  readonly #queue: FlushQueue
  readonly #sequences = new FailedSequences()
  #isClosed = false

  constructor(writing: Writing, limits: FlushLimits) {
    this.#writing = writing
    this.#queue = new FlushQueue(limits, (writes, turn) => this.#flush(writes, turn))
  }

  add(write: Write): void {
    if (!this.#isClosed) this.#queue.add(write)
    else this.#failAll([write], new IcebridgeError('unavailable', 'The worker is stopping.'))
  }

  /** Passes the queue by: it shares its fate with no connection's writes. */
  async storeAlone(produced: readonly ProduceWrite[], within: Upload['within']): Promise<void> {
    const object = await this.#upload(produced)
    const { key, sizeBytes, createdMs } = object
    const upload = { key, sizeBytes, createdMs, produced, mirrored: [], within }
    const begunMs = performance.now()
    this.#writing.committed(object, await this.#writing.offsets.commit(upload), begunMs)
  }

  room(): Promise<void> {
    return this.#queue.room()
  }

  close(): Promise<void> {
    this.#isClosed = true
    return this.#queue.drain()
  }

  async #flush(taken: readonly Write[], turn: Promise<void>): Promise<void> {
    const writes = taken.filter(isUnanswered)
    try {
      const object = await this.#upload(writes).finally(() => turn)
      // Meanwhile an earlier flush may have failed, and taken some of these writes with it.
      await this.#commit(object, writes.filter(isUnanswered))
    } catch (error) {
      this.#writing.reportFailure('A write to the log', error)
      this.#failAll(writes.filter(isUnanswered), error)
    }
  }

  async #upload(writes: readonly Write[]): Promise<LaidOut> {
    const object = layOut(writes, Date.now())
    const hasBatches = object.chunks.some((chunk, index) => index > 0 && chunk.length > 0)
    if (hasBatches) await this.#writing.wal.put(object.key, object.chunks)
    return object
  }

  async #commit(object: LaidOut, writes: readonly Write[]): Promise<void> {
    const produces = writes.filter((write) => write.kind === 'produce')
    const copies = writes.filter((write) => write.kind === 'copy')
    const begunMs = performance.now()
    const committed = await this.#writing.offsets.commit({
      key: object.key,
      sizeBytes: object.sizeBytes,
      createdMs: object.createdMs,
      produced: produces.map((write) => ({
        topicId: write.topicId,
        partition: write.partition,
        routeEpoch: write.routeEpoch,
        position: write.position,
        header: write.header,
        failedSequence: this.#sequences.earliest(write, write.header),
        permit: write.permit,
        marker: write.marker,
      })),
      mirrored: copies,
    })
    this.#writing.committed(object, committed, begunMs)

    const blocking = new Map<ProduceWrite, Appended>()
    for (const [index, write] of produces.entries()) {
      const appended = toAppended(write, committed.placements[index])
      this.#answer(write, appended)
      if (BLOCKING_CODES.has(appended.errorCode)) blocking.set(write, appended)
    }
    for (const [index, copy] of copies.entries()) copy.answer(committed.refusals[index])
    this.#failFollowers(blocking)
  }

  #failAll(writes: readonly Write[], error: unknown): void {
    const failed = new Map<ProduceWrite, Appended>()
    for (const write of writes) {
      if (write.kind === 'copy') {
        write.answer(error)
      } else {
        this.#answer(write, NOT_STORED)
        failed.set(write, NOT_STORED)
      }
    }
    this.#failFollowers(failed)
  }

  /** What a connection has queued behind a failed batch must not overtake it. */
  #failFollowers(failed: ReadonlyMap<ProduceWrite, Appended>): void {
    if (failed.size === 0) return
    const lanes = new Map<symbol, Map<string, Appended>>()
    for (const [write, appended] of failed) {
      const partitions = lanes.get(write.lane) ?? new Map<string, Appended>()
      lanes.set(write.lane, partitions.set(nameOf(write), appended))
    }
    for (const write of this.#queue.pending()) {
      if (write.kind === 'copy' || !isUnanswered(write)) continue
      const appended = lanes.get(write.lane)?.get(nameOf(write))
      if (appended !== undefined) this.#answer(write, appended)
    }
  }

  #answer(write: ProduceWrite, appended: Appended): void {
    if (isSentAgain(appended)) this.#sequences.failed(write, write.header)
    else this.#sequences.settled(write, write.header)
    write.answer?.(appended)
    write.answer = undefined
  }
}

function toAppended({ header }: ProduceWrite, placement: Placement | undefined): Appended {
  if (placement === undefined) return NOT_STORED
  if ('errorCode' in placement) return { ...NOT_STORED, ...placement }
  return {
    errorCode: ErrorCode.NONE,
    baseOffset: placement.baseOffset,
    logAppendTimeMs: header.timestampType === 'LogAppendTime' ? placement.maxTimestamp : -1n,
    logStart: placement.logStart,
  }
}
