// The markers of one partition that this worker has read from Kafka, and the log may still lack.
import type { Marker } from '../diskless/service.ts'

export type SourceMarker = Marker & { readonly sourceOffset: bigint }

/** All the markers in the marker partition from `from` up to `to`. */
export interface Stretch {
  readonly from: bigint
  readonly to: bigint
  readonly markers: readonly SourceMarker[]
}

/** A backlog this long is stored before more is read. */
const MAX_MARKERS = 5000

/** It begins at a cursor that the log has had, and has no hole: that makes storing it safe. */
export class Backlog {
  #markers: readonly (SourceMarker & { readonly readMs: number })[] = []
  #next: bigint

  constructor(cursor: bigint) {
    this.#next = cursor
  }

  get markers(): readonly SourceMarker[] {
    return this.#markers
  }

  /** The offset to read next. */
  get next(): bigint {
    return this.#next
  }

  /** Infinity if it is empty. */
  get oldestReadMs(): number {
    return this.#markers[0]?.readMs ?? Infinity
  }

  get isFull(): boolean {
    return this.#markers.length >= MAX_MARKERS
  }

  /** Reads may overlap, and come back in any order. */
  extend({ from, to, markers }: Stretch, readMs: number): void {
    if (from > this.#next || to <= this.#next) return
    const fresh = markers.filter(({ sourceOffset }) => sourceOffset >= this.#next)
    this.#markers = [...this.#markers, ...fresh.map((marker) => ({ ...marker, readMs }))]
    this.#next = to
  }

  /** The log has every marker below `cursor`. */
  settle(cursor: bigint): void {
    this.#markers = this.#markers.filter(({ sourceOffset }) => sourceOffset >= cursor)
    if (cursor > this.#next) this.#next = cursor
  }

  /** The offset of the producer's last marker below `end` that the log may lack. */
  lastOf(producerId: bigint, end: bigint): bigint | undefined {
    return this.#markers.findLast((one) => one.producerId === producerId && one.sourceOffset < end)
      ?.sourceOffset
  }
}
