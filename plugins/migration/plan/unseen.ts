// Finds the records in Kafka's log that no worker has passed on.
import { groupBy } from '../../../schemas/group-by.ts'
import type { Hearing, Passage, Testimony } from '../../gateway/service.ts'
import { someOf, Unknown } from './finding.ts'

/** The log's ends, read while every worker was watching. */
export interface Mark {
  readonly ends: readonly bigint[]
  /** What must stay the same for a later mark to compare: workers, leaders and route. */
  readonly setting: string
}

/** The end is exclusive. */
export type Gap = readonly [from: bigint, to: bigint]

export interface Unseen {
  readonly partition: number
  readonly firstOffset: bigint
  readonly records: number
  readonly gaps: readonly Gap[]
}

export function watchesOf({ testimonies }: Hearing): string {
  return testimonies
    .map(({ watchId }) => watchId)
    .sort()
    .join()
}

export function silenceOf({ silent }: Hearing): Unknown | undefined {
  if (silent.length === 0) return undefined
  return new Unknown(
    `the worker ${someOf(silent)} did not answer, and may still be relaying`,
    'Check again once it is back, or 15 minutes after it died.',
  )
}

/** `testimonies` must have been asked for after `to` was read. */
export function unseenBetween(
  from: readonly bigint[],
  to: readonly bigint[],
  testimonies: readonly Pick<Testimony, 'passages'>[],
): Unseen[] {
  const all = testimonies.flatMap(({ passages }) => passages)
  const byPartition = groupBy(all, ({ partition }) => partition)
  return from.flatMap((start, partition) => {
    const passages = byPartition.get(partition) ?? []
    const gaps = gapsIn(start, to[partition] ?? start, passages)
    const records =
      gaps.reduce((sum, [first, end]) => sum + Number(end - first), 0) -
      passages.reduce((sum, { unplacedRecords }) => sum + unplacedRecords, 0)
    return gaps[0] && records > 0 ? [{ partition, firstOffset: gaps[0][0], records, gaps }] : []
  })
}

function gapsIn(start: bigint, end: bigint, passages: readonly Passage[]): Gap[] {
  const ranges = passages
    .flatMap((passage) => passage.ranges)
    .map(([from, to]) => [BigInt(from), BigInt(to)] as const)
    .filter(([from]) => from < end)
    .sort(([a], [b]) => Number(a - b))
  const gaps: Gap[] = []
  let next = start
  for (const [from, to] of [...ranges, [end, end] as const]) {
    if (from > next) gaps.push([next, from])
    if (to > next) next = to
  }
  return gaps
}
