// Judges samples: the median of a run's last third against that of its middle third.
import { percentile } from '../percentile.ts'

/**
 * A gauge may rise by this share of its middle third, plus the slack. Whatever grows steadily from
 * nothing rises by two thirds.
 */
const MARGINS = {
  MiB: { share: 0.05, slack: 8 },
  KiB: { share: 0.2, slack: 64 },
  count: { share: 0.2, slack: 5 },
}

export type Unit = keyof typeof MARGINS
export type Reading = readonly [name: string, unit: Unit, value: number]
export type Sample = readonly Reading[]

export interface Trend {
  readonly name: string
  readonly unit: Unit
  readonly first: number
  readonly middle: number
  readonly last: number
  readonly limit: number
}

function total(sample: Sample, wanted: string): number {
  return sample.reduce((sum, [name, , value]) => (name === wanted ? sum + value : sum), 0)
}

export function trendsOf(samples: readonly Sample[]): Trend[] {
  const units = new Map(samples.flat().map(([name, unit]) => [name, unit]))
  const third = samples.length / 3
  return [...units].sort().map(([name, unit]) => {
    const values = samples.map((sample) => total(sample, name))
    const median = (part: number): number =>
      percentile(values.slice(part * third, (part + 1) * third), 0.5)
    const { share, slack } = MARGINS[unit]
    const middle = median(1)
    const limit = middle * (1 + share) + slack
    return { name, unit, first: median(0), middle, last: median(2), limit }
  })
}

/** A gauge that could not be read is not flat. */
export function isFlat({ last, limit }: Trend): boolean {
  return last <= limit
}
