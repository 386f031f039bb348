// What plugins measure with. Names are given without the prefix `icebridge_`.
import type { Tallies } from './tallies.ts'

export type Labels<L extends string> = Readonly<Record<L, string>>
export type Sample<L extends string> = readonly [labels: Labels<L>, value: number]

/** For labels with a few fixed values. Whatever is by topic or group is a `Gauge` or a `total`. */
export interface Counter<L extends string> {
  inc(labels: Labels<L>, amount?: number): void
}

export interface Histogram<L extends string> {
  observe(labels: Labels<L>, seconds: number): void
}

export interface Gauge<L extends string> {
  /**
   * Replaces all its series, so what is left out is gone. Give it every topic and group: it keeps
   * to the `SeriesLimits` by itself. Samples with the same labels add up.
   */
  replace(samples: Iterable<Sample<L>>): void
}

/** For each metric. What lies beyond them is put together under `OTHER`. */
export interface SeriesLimits {
  readonly topics: number
  /** Pairs of a topic and a group. */
  readonly pairs: number
}

export const OTHER = '_other'

export interface Metrics {
  readonly limits: SeriesLimits
  readonly tallies: Tallies
  counter<L extends string = never>(name: string, help: string, labels?: readonly L[]): Counter<L>
  /** Of durations, from a millisecond to half a minute. */
  histogram<L extends string = never>(
    name: string,
    help: string,
    labels?: readonly L[],
  ): Histogram<L>
  gauge<L extends string = never>(name: string, help: string, labels?: readonly L[]): Gauge<L>
  /** A counter whose running totals are kept elsewhere, as in the database. */
  total<L extends string = never>(name: string, help: string, labels?: readonly L[]): Gauge<L>
  /**
   * Runs before each scrape, but never twice at once. If it fails or takes over 3 seconds, the
   * scrape goes on with the values that it set last.
   */
  beforeScrape(refresh: () => void | Promise<void>): void
}
