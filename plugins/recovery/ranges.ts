// Ranges of offsets by partition, in which an offset can be looked up. No I/O.
import { groupBy } from '../../schemas/group-by.ts'
import type { Span } from '../offset-map/service.ts'

export type Range = Pick<Span, 'partition' | 'firstOffset' | 'endOffset'>

export function byFirstOffset(left: Range, right: Range): number {
  return Number(left.firstOffset - right.firstOffset)
}

export function byPartition<T extends { readonly partition: number }>(
  items: Iterable<T>,
): Map<number, T[]> {
  return groupBy(items, ({ partition }) => partition)
}

/** The union of the ranges that were added. */
export class Coverage {
  /** Sorted, and apart from each other. */
  readonly #ranges = new Map<number, Range[]>()

  constructor(ranges: readonly Range[] = []) {
    for (const range of ranges.toSorted(byFirstOffset)) this.add(range)
  }

  add({ partition, firstOffset, endOffset }: Range): void {
    const ranges = this.#ranges.get(partition) ?? []
    this.#ranges.set(partition, ranges)
    const from = firstEndingAfter(ranges, firstOffset - 1n)
    let to = from
    for (let next = ranges[to]; next && next.firstOffset <= endOffset; next = ranges[++to]) {
      if (next.firstOffset < firstOffset) firstOffset = next.firstOffset
      if (next.endOffset > endOffset) endOffset = next.endOffset
    }
    ranges.splice(from, to - from, { partition, firstOffset, endOffset })
  }

  overlaps({ partition, firstOffset, endOffset }: Range): boolean {
    const ranges = this.#ranges.get(partition) ?? []
    const next = ranges[firstEndingAfter(ranges, firstOffset)]
    return next !== undefined && next.firstOffset < endOffset
  }

  has(partition: number, offset: bigint): boolean {
    return this.overlaps({ partition, firstOffset: offset, endOffset: offset + 1n })
  }

  all(): Range[] {
    return [...this.#ranges.values()].flat()
  }

  end(partition: number): bigint {
    return this.#ranges.get(partition)?.at(-1)?.endOffset ?? 0n
  }
}

function firstEndingAfter(ranges: readonly Range[], offset: bigint): number {
  let [low, high] = [0, ranges.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if ((ranges[middle]?.endOffset ?? 0n) > offset) high = middle
    else low = middle + 1
  }
  return low
}
