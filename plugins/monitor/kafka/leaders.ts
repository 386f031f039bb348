// Sorts partitions by leader and topic, so that each broker gets one request. No I/O.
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
  const brokers = new Map<number, Map<UpstreamTopic, T[]>>()
  for (const one of all) {
    const leader = one.layout.partitions[one.partition]?.leader ?? NO_LEADER
    const topics = brokers.get(leader) ?? new Map<UpstreamTopic, T[]>()
    const partitions = topics.get(one.layout) ?? []
    partitions.push(one)
    brokers.set(leader, topics.set(one.layout, partitions))
  }
  return [...brokers].map(([brokerId, topics]) => [brokerId, [...topics]])
}
