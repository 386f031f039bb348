// Keeps the number of a metric's series within its limits, the same way on every worker. No I/O.
import { type Labels, OTHER, type Sample, type SeriesLimits } from './service.ts'

type AnySample = Sample<string>
export type Combine = (left: number, right: number) => number

/** Times do not add up, so the worst one stands for the rest. */
export function combinerOf(name: string): Combine {
  return name.endsWith('_seconds') ? Math.max : (left, right) => left + right
}

/** The first topics, or pairs, in the order of their names keep them. The rest become `OTHER`. */
export function bounded(
  samples: readonly AnySample[],
  labelNames: readonly string[],
  limits: SeriesLimits,
  combine: Combine,
): AnySample[] {
  const open = labelNames.filter((name) => ['topic', 'group', 'query'].includes(name))
  const limit = open.includes('group') ? limits.pairs : limits.topics
  const others = Object.fromEntries(open.map((name) => [name, OTHER]))
  const owners = new Set(samples.map(([labels]) => keyOf(labels, open)))
  owners.delete(keyOf(others, open))
  const beyond = new Set(owners.size > limit ? [...owners].sort().slice(limit) : [])

  const series = new Map<string, AnySample>()
  for (const [given, value] of samples) {
    const labels =
      beyond.size > 0 && beyond.has(keyOf(given, open)) ? { ...given, ...others } : given
    const key = keyOf(labels, labelNames)
    const earlier = series.get(key)
    series.set(key, [labels, earlier ? combine(earlier[1], value) : value])
  }
  return [...series.values()]
}

function keyOf(labels: Labels<string>, names: readonly string[]): string {
  return names.map((name) => labels[name]).join('\0')
}
