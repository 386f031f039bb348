// Shows each topic's part in a run, and has it saved with the topic for `icebridge recover`.
import type { ClassicTopic } from '../../topics/service.ts'
import { topicIdIn } from '../../transactions/service.ts'
import type { Migrations } from '../needs.ts'
import { isUnderWay, type Member, type Run } from './run.ts'

/** The field `run` of the status of each topic that is in one, by name. */
async function fieldsByName({ runs }: Migrations): Promise<Map<string, Record<string, unknown>>> {
  const members = await runs.members()
  return new Map(
    members.map(({ name, runId, state, error }) => [name, { run: { id: runId, state, error } }]),
  )
}

export async function listClassic(services: Migrations): Promise<ClassicTopic[]> {
  const [layouts, fields] = await Promise.all([
    services.classic.describeTopics(),
    fieldsByName(services),
  ])
  return layouts
    .filter(({ name, internal }) => !internal && topicIdIn(name) === undefined)
    .map(({ name, partitions }) => ({
      name,
      partitions: partitions.length,
      fields: fields.get(name),
    }))
}

export function showRuns(services: Migrations): void {
  const { topics, runs } = services
  topics.report(async (shown) => {
    const fields = await fieldsByName(services)
    return new Map(shown.map(({ id, name }) => [id, fields.get(name) ?? {}]))
  })
  // Without it, a restored topic would keep its share of a run's bandwidth for good.
  topics.annexes.push({
    name: 'run',
    async read() {
      const saved = new Map<string, { run: Run; member: Member }>()
      for (const run of await runs.unfinished()) {
        for (const member of (await runs.members(run.id)).filter(isUnderWay)) {
          const topic = topics.byName(member.name)
          if (topic) saved.set(topic.id, { run, member: { ...member, state: 'running' } })
        }
      }
      return saved
    },
    async restore(transaction, _topicId, value) {
      const { run, member } = value as { run: Run; member: Member }
      await runs.putRun(transaction, run)
      await runs.putMembers(transaction, [member])
    },
  })
}
