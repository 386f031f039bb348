// Turns committed offsets, end offsets and timestamps into each group's lag. No I/O.
import { groupBy } from '../../../schemas/group-by.ts'
import type { GroupLag } from '../views.ts'
import type { Ends } from './types.ts'

export interface Commit {
  readonly groupId: string
  readonly topic: string
  readonly partition: number
  readonly offset: bigint
}

/** The oldest unread record's timestamp. `none` if only markers and gaps are unread. */
export type Oldest = number | 'none'

export interface Standing {
  readonly commit: Commit
  readonly end: bigint
  /** Absent if it is not known. */
  readonly oldest: Oldest | undefined
}

/** Absent if nothing is left to read. What retention has taken is not waiting for anybody. */
export function firstUnread({ offset }: Commit, { start, end }: Ends): bigint | undefined {
  const first = offset > start ? offset : start
  return first < end ? first : undefined
}

/** By topic name, the furthest behind first. */
export function lagsOf(standings: readonly Standing[], nowMs: number): Map<string, GroupLag[]> {
  const topics = groupBy(standings, ({ commit }) => commit.topic)
  return new Map(
    [...topics].map(([topic, ofTopic]) => [
      topic,
      [...groupBy(ofTopic, ({ commit }) => commit.groupId)]
        .map(([group, ofGroup]) => lagOf(group, ofGroup, nowMs))
        .sort((a, b) => b.lag_records - a.lag_records || (a.group < b.group ? -1 : 1)),
    ]),
  )
}

function lagOf(group: string, standings: readonly Standing[], nowMs: number): GroupLag {
  const partitions = standings
    .map(({ commit, end }) => ({
      partition: commit.partition,
      committed_offset: String(commit.offset),
      end_offset: String(end),
      lag_records: Number(end - commit.offset),
    }))
    .sort((a, b) => a.partition - b.partition)
  return {
    group,
    // A commit beyond one partition's end must not hide the lag in another.
    lag_records: partitions.reduce((sum, one) => sum + Math.max(0, one.lag_records), 0),
    lag_seconds: secondsOf(standings, nowMs),
    partitions,
  }
}

function secondsOf(standings: readonly Standing[], nowMs: number): number | null {
  if (standings.every(({ oldest }) => oldest === 'none')) return 0
  const times = standings.flatMap(({ oldest }) => (typeof oldest === 'number' ? [oldest] : []))
  if (times.length === 0) return null
  return (nowMs - times.reduce((least, time) => Math.min(least, time), nowMs)) / 1000
}
