// How a comparison is sized, warmed up, repeated and summed up.
import { wholeNumberIn } from '../../support/variables.ts'
import { percentile } from '../percentile.ts'
import type { BenchRow } from '../run.ts'

/** One round's figures, by the name of their column. */
export type Figures = Readonly<Record<string, number>>

/** Multiplies the partitions, the data and the connections. */
export const SCALE = wholeNumberIn('BENCH_SCALE', 1, 1)
export const PARTITIONS = wholeNumberIn('BENCH_PARTITIONS', 12) * SCALE
const WARM_UPS = wholeNumberIn('BENCH_WARM_UPS', 1)
const ROUNDS = wholeNumberIn('BENCH_ROUNDS', 3, 1)
/** How Icebridge grows with the scale can be measured without them. */
export const HAS_PEERS = wholeNumberIn('BENCH_PEERS', 1) > 0

/** Each figure's median over the rounds that follow the warm-up. Rounds are numbered from 0. */
export async function medianOfRounds<F extends Figures>(
  measure: (round: number) => Promise<F>,
): Promise<F> {
  const all: F[] = []
  while (all.length < WARM_UPS + ROUNDS) all.push(await measure(all.length))
  const counted = all.slice(WARM_UPS)
  const medianOf = (name: string): number => {
    const values = counted.map((figures) => figures[name] ?? Number.NaN)
    return percentile(values, 0.5)
  }
  const names = Object.keys(counted[0] ?? {})
  return Object.fromEntries(names.map((name) => [name, medianOf(name)])) as F
}

export function ratio(ours: number, theirs: number): string {
  return `${(ours / theirs).toFixed(2)}×`
}

/** The peer's row, ours, and the ratios of the `compared` columns. */
export function sideBySide<Name extends string>(
  { peer, goal, compared }: { peer: string; goal: string; compared: readonly Name[] },
  theirs: Readonly<Record<Name, number>> | undefined,
  ours: Readonly<Record<Name, number>>,
): BenchRow[] {
  if (theirs === undefined) return [{ side: 'Icebridge', ...ours }]
  const ratios = compared.map((name) => [name, ratio(ours[name], theirs[name])])
  return [
    { side: peer, ...theirs },
    { side: 'Icebridge', ...ours },
    { side: `ratio (goal ${goal})`, ...Object.fromEntries(ratios) },
  ]
}
