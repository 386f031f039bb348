// Sets of partitions, in the form in which they are stored.

/** Ascending partitions by topic id. No list is empty, so equal sets are deeply equal. */
export type Assignment = Readonly<Record<string, readonly number[]>>

export interface TopicPartitions {
  readonly topicId: string
  readonly partitions: readonly number[]
}

export const NOTHING: Assignment = {}

export function isEmpty(assignment: Assignment): boolean {
  return Object.keys(assignment).length === 0
}

export function toList(assignment: Assignment): TopicPartitions[] {
  return Object.entries(assignment).map(([topicId, partitions]) => ({ topicId, partitions }))
}

/** A topic or a partition may be named more than once. */
export function fromList(list: readonly TopicPartitions[]): Assignment {
  const sets = new Map<string, Set<number>>()
  for (const { topicId, partitions } of list) {
    const set = sets.get(topicId) ?? new Set()
    for (const partition of partitions) set.add(partition)
    if (set.size > 0) sets.set(topicId, set)
  }
  return Object.fromEntries([...sets].map(([id, set]) => [id, [...set].sort((a, b) => a - b)]))
}

export function union(assignments: readonly Assignment[]): Assignment {
  return fromList(assignments.flatMap(toList))
}

export function without(assignment: Assignment, removed: Assignment): Assignment {
  return fromList(
    toList(assignment).map(({ topicId, partitions }) => {
      const gone = new Set(removed[topicId])
      return { topicId, partitions: partitions.filter((partition) => !gone.has(partition)) }
    }),
  )
}

export function common(one: Assignment, other: Assignment): Assignment {
  return without(one, without(one, other))
}
