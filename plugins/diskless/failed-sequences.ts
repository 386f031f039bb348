// Remembers which idempotent batches this worker failed to store. Their successors may already be
// on the wire, and must get a retriable error: neither a place in the log nor OUT_OF_ORDER.
import { LRUCache } from 'lru-cache'
import type { BatchHeader } from '../../schemas/kafka/batch.ts'
import { nameOf, type PartitionKey } from '../offset-map/service.ts'

const MAX_PRODUCERS = 100_000

/** The first sequences of the earliest and the latest batch that failed. */
interface Failed {
  readonly earliest: number
  readonly latest: number
}

/** Sequences wrap at 2^31, so the nearer way round decides. */
function precedes(left: number, right: number): boolean {
  return left !== right && ((right - left) & 0x7fffffff) < 2 ** 30
}

function producerName(key: PartitionKey, header: BatchHeader): string {
  return `${nameOf(key)}/${header.producerId}/${header.producerEpoch}`
}

export class FailedSequences {
  readonly #failed = new LRUCache<string, Failed>({
    maxSize: MAX_PRODUCERS,
    sizeCalculation: () => 1,
  })

  earliest(key: PartitionKey, header: BatchHeader): number | undefined {
    if (this.#failed.size === 0) return undefined
    return this.#failed.get(producerName(key, header))?.earliest
  }

  failed(key: PartitionKey, header: BatchHeader): void {
    if (header.producerId < 0n || header.isControl) return
    const name = producerName(key, header)
    const sequence = header.baseSequence
    const { earliest = sequence, latest = sequence } = this.#failed.get(name) ?? {}
    this.#failed.set(name, {
      earliest: precedes(sequence, earliest) ? sequence : earliest,
      latest: precedes(latest, sequence) ? sequence : latest,
    })
  }

  /** The batch was stored, or will never be. */
  settled(key: PartitionKey, header: BatchHeader): void {
    if (this.#failed.size === 0 || header.isControl) return
    const name = producerName(key, header)
    const failed = this.#failed.get(name)
    if (failed && !precedes(header.baseSequence, failed.latest)) this.#failed.delete(name)
  }
}
