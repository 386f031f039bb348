// Reads the sides once, and then again where they differ, until each first difference is one offset.
import type { Range } from './digests.ts'
import type { Pair } from './pairs.ts'
import { Pass } from './pass.ts'
import type { Difference, Outcome } from './tally.ts'

export interface Compared extends Outcome {
  readonly pair: Pair
  readonly partition: number
}

/** Feeds a pass with all that it wants. */
export type Read = (pass: Pass, isFirst: boolean) => Promise<void>

export async function compare(
  pairs: readonly Pair[],
  read: Read,
  maxBuckets?: number,
  salt?: number,
): Promise<Compared[]> {
  const first = new Pass(pairs, maxBuckets, salt)
  await read(first, true)
  const outcomes = pairs.map((pair) => first.outcomes(pair))
  const differences = outcomes.map((byPartition) => new Map(differencesIn(byPartition)))

  let closer = pairs.map((pair, index) => narrowed(pair, differences[index] ?? []))
  while (closer.some(({ ranges }) => ranges.size > 0)) {
    const pass = new Pass(closer, maxBuckets, salt)
    await read(pass, false)
    closer = closer.map((pair, index) => {
      // A difference that retention has since taken away stays as wide as it was found.
      const found = differencesIn(pass.outcomes(pair))
      for (const [partition, difference] of found) differences[index]?.set(partition, difference)
      return narrowed(pair, found)
    })
  }
  return pairs.flatMap((pair, index) =>
    [...(outcomes[index] ?? [])].map(([partition, outcome]) => ({
      ...outcome,
      pair,
      partition,
      difference: differences[index]?.get(partition),
    })),
  )
}

function differencesIn(outcomes: ReadonlyMap<number, Outcome>): [number, Difference][] {
  return [...outcomes].flatMap(([partition, { difference }]) =>
    difference ? [[partition, difference] as [number, Difference]] : [],
  )
}

function narrowed(pair: Pair, differences: Iterable<[number, Range]>): Pair {
  return { ...pair, ranges: new Map([...differences].filter(([, { from, to }]) => to - from > 1)) }
}
