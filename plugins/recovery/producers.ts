// The last batches of each idempotent producer of one partition, in whatever order they are found.
import type { BatchHeader } from '../../schemas/kafka/batch.ts'

/** As many as a producer may have in flight. */
const KEPT_BATCHES = 5

export class RecentBatches {
  readonly #byProducer = new Map<bigint, BatchHeader[]>()

  see(header: BatchHeader): void {
    // A marker's epoch without its batches would set the next sequence back to zero.
    if (header.producerId < 0n || header.isControl) return
    const known = this.#byProducer.get(header.producerId) ?? []
    if (known.some(({ baseOffset }) => baseOffset === header.baseOffset)) return
    known.push(header)
    known.sort((left, right) => Number(left.baseOffset - right.baseOffset))
    this.#byProducer.set(header.producerId, known.slice(-KEPT_BATCHES))
  }

  /** A batch that lands behind its successors must not take the producer's sequence back. */
  seeMoved(header: BatchHeader): void {
    const last = this.#byProducer.get(header.producerId)?.at(-1)
    const lead = header.producerEpoch - (last?.producerEpoch ?? -1)
    if (lead > 0 || (lead === 0 && header.baseSequence > (last?.baseSequence ?? -1))) {
      this.see(header)
    }
  }

  all(): BatchHeader[] {
    return [...this.#byProducer.values()].flat()
  }
}
