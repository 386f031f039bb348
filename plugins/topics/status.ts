// A topic's status: its own fields, its alarms, and what other plugins report on it.
import type { Alarms } from './alarms.ts'
import type { TopicsCopy } from './copy.ts'
import type { ClassicTopic, Examiner, Reporter, Topic, TopicStatus } from './service.ts'

export class Status {
  readonly reporters: Reporter[] = []
  readonly examiners: Examiner[] = []
  listClassic: () => Promise<ClassicTopic[]> = async () => []
  readonly #copy: TopicsCopy
  readonly #alarms: Alarms

  constructor(copy: TopicsCopy, alarms: Alarms) {
    this.#copy = copy
    this.#alarms = alarms
  }

  async all(): Promise<TopicStatus[]> {
    const ours = await this.ours()
    // While Kafka is down, the topics with a log here are still worth showing.
    const classic = await this.classic().catch(() => [])
    return [...ours, ...classic].sort((a, b) => a.name.localeCompare(b.name))
  }

  async ours(patience?: AbortSignal): Promise<TopicStatus[]> {
    await this.#copy.refresh()
    return this.#describe(
      this.#copy.all().filter((topic) => !topic.deleted),
      patience,
    )
  }

  async classic(): Promise<TopicStatus[]> {
    const listed = await this.listClassic()
    return listed.filter(({ name }) => !this.#copy.byName(name)).map(asClassic)
  }

  async one(name: string): Promise<TopicStatus | undefined> {
    await this.#copy.refresh()
    const topic = this.#copy.byName(name)
    if (topic) return (await this.#describe([topic]))[0]
    const classic = (await this.listClassic()).find((candidate) => candidate.name === name)
    return classic && asClassic(classic)
  }

  async #describe(topics: readonly Topic[], patience?: AbortSignal): Promise<TopicStatus[]> {
    const alarms = await this.#alarms.byTopic()
    const reports = await Promise.all(this.reporters.map((report) => report(topics, patience)))
    const statuses: TopicStatus[] = topics.map((topic) => {
      const status = Object.assign(
        { ...asClassic(topic), phase: topic.phase, id: topic.id, settings: topic.settings },
        ...reports.map((report) => report.get(topic.id)),
        { alarms: alarms.get(topic.id) ?? [] },
      )
      return { ...status, held: heldBytes(status) }
    })
    const findings = await Promise.all(this.examiners.map((examine) => examine(statuses)))
    return statuses.map((status) => ({
      ...status,
      alarms: [...status.alarms, ...findings.flatMap((found) => found.get(status.name) ?? [])],
    }))
  }
}

/** Gathers the fields named `held_REASON_bytes`, whichever plugins report them. */
function heldBytes(fields: Record<string, unknown>): { reason: string; bytes: number }[] {
  return Object.entries(fields).flatMap(([name, value]) => {
    const reason = /^held_(.+)_bytes$/.exec(name)?.[1]
    const bytes = Number(value)
    return reason !== undefined && bytes > 0 ? [{ reason, bytes }] : []
  })
}

function asClassic({ name, partitions, fields }: ClassicTopic): TopicStatus {
  return {
    name,
    phase: 'classic',
    partitions,
    rollback_until: null,
    table: null,
    alarms: [],
    ...fields,
  }
}
