// Tells which of a partition's unplaced batches the log has after all. No I/O.
import { createHash } from 'node:crypto'
import { type BatchHeader, readBatchHeader } from '../../schemas/kafka/batch.ts'
import { RecordCursor } from '../../schemas/kafka/record-cursor.ts'

/** The same for a batch as it was sent and as a file gives it back, uncompressed. */
function identityOf(batch: Buffer): string {
  const header = readBatchHeader(batch)
  if (header.producerId >= 0n) return sequenceOf(header)
  const digest = createHash('sha256').update(new RecordCursor(batch).buffer).digest('base64')
  return `${header.baseTimestamp} ${header.maxTimestamp} ${digest}`
}

export function sequenceOf(header: BatchHeader): string {
  const { producerId, producerEpoch, baseSequence, lastOffsetDelta } = header
  return `${producerId} ${producerEpoch} ${baseSequence} ${lastOffsetDelta}`
}

export class Doubtful {
  /** The most offsets that these batches can have been given. */
  readonly offsetCount: bigint
  readonly #left: Set<Buffer>
  readonly #byIdentity = new Map<string, Buffer[]>()
  readonly #matchedOffsets = new Set<bigint>()

  /** In the order of their uploads. */
  constructor(batches: readonly Buffer[]) {
    this.#left = new Set()
    let offsetCount = 0n
    for (const batch of batches) {
      const { producerId, lastOffsetDelta } = readBatchHeader(batch)
      offsetCount += BigInt(lastOffsetDelta + 1)
      const identity = identityOf(batch)
      const alike = this.#byIdentity.get(identity) ?? []
      if (producerId >= 0n && alike.length > 0) continue
      this.#byIdentity.set(identity, [...alike, batch])
      this.#left.add(batch)
    }
    this.offsetCount = offsetCount
  }

  get isEmpty(): boolean {
    return this.#left.size === 0
  }

  left(): Buffer[] {
    return [...this.#left]
  }

  /**
   * Takes a batch of the log. Without idempotence two batches may be alike and both count, so one
   * that is known to come from another object stands for none of these.
   */
  see(batch: Buffer, hasKnownOrigin: boolean): void {
    if (this.isEmpty) return
    const { producerId, baseOffset } = readBatchHeader(batch)
    if ((producerId < 0n && hasKnownOrigin) || this.#matchedOffsets.has(baseOffset)) return
    if (this.#strike(identityOf(batch))) this.#matchedOffsets.add(baseOffset)
  }

  /** Takes the header of an idempotent producer's batch in the log. */
  seeSequence(header: BatchHeader): void {
    this.#strike(sequenceOf(header))
  }

  #strike(identity: string): boolean {
    const batch = this.#byIdentity.get(identity)?.shift()
    return batch !== undefined && this.#left.delete(batch)
  }
}
