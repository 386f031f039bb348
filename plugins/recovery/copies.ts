// Writes batches that have their offsets in place into new WAL objects.
import { randomUUID } from 'node:crypto'
import { readBatchHeader } from '../../schemas/kafka/batch.ts'
import { encodeWalObject } from '../../schemas/wal/object.ts'
import type { WalExtent } from '../offset-map/service.ts'
import type { ObjectStore } from '../storage/service.ts'
import { highest } from './evidence.ts'

/** A fetch loads a whole WAL object, so a copy is about as large as a usual flush. */
const OBJECT_BYTES = 8 * 2 ** 20

interface Run {
  readonly partition: number
  readonly firstOffset: bigint
  endOffset: bigint
  maxTimestamp: bigint
  logBytes: number
  readonly chunks: Buffer[]
}

export class Copies {
  /** Of what has been uploaded. */
  readonly extents: WalExtent[] = []
  readonly #wal: ObjectStore
  readonly #topicId: string
  #runs: Run[] = []
  #sizeBytes = 0

  constructor(wal: ObjectStore, topicId: string) {
    this.#wal = wal
    this.#topicId = topicId
  }

  async add(partition: number, batch: Buffer): Promise<void> {
    const { baseOffset, lastOffset, maxTimestamp } = readBatchHeader(batch)
    let run = this.#runs.at(-1)
    if (run?.partition !== partition || run.endOffset !== baseOffset) {
      const offsets = { firstOffset: baseOffset, endOffset: baseOffset }
      run = { partition, ...offsets, maxTimestamp, logBytes: 0, chunks: [] }
      this.#runs.push(run)
    }
    run.endOffset = lastOffset + 1n
    run.maxTimestamp = highest(run.maxTimestamp, maxTimestamp)
    run.logBytes += batch.length
    run.chunks.push(batch)
    this.#sizeBytes += batch.length
    if (this.#sizeBytes >= OBJECT_BYTES) await this.flush()
  }

  /** As copies, they keep their offsets for the next recovery if this one is interrupted. */
  async flush(): Promise<void> {
    const runs = this.#runs
    if (runs.length === 0) return
    this.#runs = []
    this.#sizeBytes = 0
    const topicId = this.#topicId
    const sections = runs.map((run) => ({ ...run, topicId, kind: 'mirrored' }) as const)
    const object = encodeWalObject(sections, Date.now())
    const objectKey = `wal/recovered-${Date.now()}-${randomUUID()}`
    await this.#wal.put(objectKey, object.chunks)
    for (const [index, { chunks, ...span }] of runs.entries()) {
      this.extents.push({
        kind: 'wal',
        ...span,
        objectKey,
        objectBytes: object.sizeBytes,
        range: { position: object.positions[index] ?? 0, sizeBytes: span.logBytes },
        leaderEpoch: undefined,
      })
    }
  }
}
