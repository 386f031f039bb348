// Sorts partitions by leader and topic, so that each broker gets one request. No I/O.
import { groupBy } from '../../../schemas/group-by.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'

export interface Led {
  readonly layout: UpstreamTopic
  readonly partition: number
}

export type Share<T> = [layout: UpstreamTopic, partitions: T[]][]

export const NO_LEADER = -1

export function partitionsOf(layout: UpstreamTopic): Led[] {
  return layout.partitions.map((_, partition) => ({ layout, partition }))
}

export function byLeader<T extends Led>(all: readonly T[]): [brokerId: number, Share<T>][] {
  const brokers = groupBy(all, (one) => one.layout.partitions[one.partition]?.leader ?? NO_LEADER)
  return [...brokers].map(([brokerId, led]) => [
    brokerId,
    [...groupBy(led, ({ layout }) => layout)],
  ])
}
