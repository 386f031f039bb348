// Tells which of a partition's batches belong to transactions that did not commit.
import {
  BATCH_HEADER_BYTES,
  BatchAttribute,
  BatchField,
  type BatchHeader,
  NO_PRODUCER_ID,
  readBatchHeader,
  splitBatches,
  writeBatchHeader,
} from './batch.ts'

const BLANK = {
  isControl: true,
  producerId: NO_PRODUCER_ID,
  compression: 'none',
  recordCount: 0,
} as const

export interface Uncommitted {
  readonly producerId: bigint
  readonly firstOffset: bigint
  /** If it is not known, the producer's next marker ends the transaction. */
  readonly markerOffset?: bigint | undefined
}

/** Takes one partition's batches in the order of their offsets. */
export class UncommittedFilter {
  /** The last begins first. */
  readonly #upcoming: Uncommitted[]
  readonly #begun = new Map<bigint, Uncommitted>()

  constructor(transactions: readonly Uncommitted[]) {
    this.#upcoming = transactions.toSorted((a, b) => Number(b.firstOffset - a.firstOffset))
  }

  /** False for a marker. */
  catches({ producerId, lastOffset, isControl, isTransactional }: BatchHeader): boolean {
    let next = this.#upcoming.at(-1)
    for (; next && next.firstOffset <= lastOffset; next = this.#upcoming.at(-1)) {
      this.#begun.set(next.producerId, next)
      this.#upcoming.pop()
    }
    const begun = this.#begun.get(producerId)
    if (begun === undefined || !isTransactional) return false
    const isOver = begun.markerOffset === undefined ? isControl : lastOffset >= begun.markerOffset
    if (isOver) this.#begun.delete(producerId)
    return !isOver && !isControl
  }
}

/** Whether one of the batches is a transaction's, or a marker. */
export function hasTransactional(batches: Buffer): boolean {
  return splitBatches(batches).some(
    (batch) => (batch.readInt16BE(BatchField.attributes) & BatchAttribute.transactional) !== 0,
  )
}

/** An empty control batch that holds the place of this batch's offsets. */
export function blankFor(header: BatchHeader): Buffer {
  const blank = Buffer.alloc(BATCH_HEADER_BYTES)
  writeBatchHeader(blank, { ...header, ...BLANK })
  return blank
}

/** Puts a blank in the place of each batch that the filter catches. */
export function blankUncommitted(batches: Buffer, filter: UncommittedFilter): Buffer {
  const whole = splitBatches(batches)
  const kept = whole.map((batch) => {
    const header = readBatchHeader(batch)
    return filter.catches(header) ? blankFor(header) : batch
  })
  return kept.every((batch, index) => batch === whole[index]) ? batches : Buffer.concat(kept)
}
