// Sums, groups and picks the topics of an overview.
import type { TopicRow } from '../../views.ts'

type Figure = {
  [K in keyof TopicRow]: TopicRow[K] extends number | null ? K : never
}[keyof TopicRow]

export interface AlarmGroup {
  readonly name: string
  readonly topicCount: number
  /** Topics by message, the most common first. */
  readonly causes: readonly (readonly [message: string, topics: readonly string[]])[]
}

export interface Filter {
  readonly text: string
  /** A phase, or empty for all. */
  readonly phase: string
  /** An alarm's name, or empty for all. */
  readonly alarm: string
}

export const NO_FILTER: Filter = { text: '', phase: '', alarm: '' }

/** Null if no topic has the figure. */
export function total(topics: readonly TopicRow[], figure: Figure): number | null {
  const known = topics.flatMap((topic) => topic[figure] ?? [])
  return known.length === 0 ? null : known.reduce((sum, value) => sum + value)
}

export function groupAlarms(topics: readonly TopicRow[]): AlarmGroup[] {
  const byName = new Map<string, Map<string, string[]>>()
  for (const topic of topics) {
    for (const { name, message } of topic.alarms) {
      const causes = byName.get(name) ?? new Map<string, string[]>()
      const sharing = causes.get(message) ?? []
      sharing.push(topic.name)
      byName.set(name, causes.set(message, sharing))
    }
  }
  return Array.from(byName, ([name, causes]) => ({
    name,
    topicCount: [...causes.values()].flat().length,
    causes: [...causes].sort(([, a], [, b]) => b.length - a.length),
  })).sort((a, b) => a.name.localeCompare(b.name))
}

/** Those with an alarm come first. */
export function pick(topics: readonly TopicRow[], { text, phase, alarm }: Filter): TopicRow[] {
  const wanted = text.trim().toLowerCase()
  return topics
    .filter((topic) => topic.name.toLowerCase().includes(wanted))
    .filter((topic) => phase === '' || topic.phase === phase)
    .filter((topic) => alarm === '' || topic.alarms.some(({ name }) => name === alarm))
    .sort((a, b) => Math.sign(b.alarms.length) - Math.sign(a.alarms.length))
}
