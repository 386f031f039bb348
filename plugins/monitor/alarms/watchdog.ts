// Watches for records that do not reach their table. Its alarms are worked out when a status is
// read, and never stored: any worker can tell them, and none can overwrite another's.
import type { Cluster, Connectors } from '../../../runtime/services.ts'
import { COMPACTOR_CONNECTOR, freshnessObjectiveMs } from '../../compactor/service.ts'
import { COMMITTER_CONNECTOR } from '../../iceberg/service.ts'
import type { OffsetMap } from '../../offset-map/service.ts'
import type { Alarm, TopicStatus, Topics } from '../../topics/service.ts'
import { diagnose } from './diagnosis.ts'
import { type Stage, type Stall, stallOf } from './stalls.ts'

const COMPACTOR: Stage = { connector: COMPACTOR_CONNECTOR, role: 'compactor' }
const COMMITTER: Stage = { connector: COMMITTER_CONNECTOR, role: 'tasks' }

export interface WatchdogNeeds {
  readonly cluster: Pick<Cluster, 'members'>
  readonly connectors: Pick<Connectors, 'desiredState' | 'status'>
  readonly offsets: Pick<OffsetMap, 'backlog' | 'topicsWithChanges'>
  readonly topics: Pick<Topics, 'byName'>
}

type Status = TopicStatus & { readonly table_freshness_ms?: number }

export class Watchdog {
  readonly #needs: WatchdogNeeds
  readonly #stalls = new Map<Stage, Stall & { readonly sinceMs: number }>()
  /** By topic id, the first of the looks in a row that found files waiting for the table. */
  #uncommittedSinceMs = new Map<string, number>()
  #lookedMs = 0

  constructor(needs: WatchdogNeeds) {
    this.#needs = needs
  }

  /** Notes what stands still. `atMs` is on a clock that never goes back. */
  async look(atMs: number): Promise<void> {
    const { cluster, connectors, offsets } = this.#needs
    const members = await cluster.members()
    for (const stage of [COMPACTOR, COMMITTER]) {
      const desired = await connectors.desiredState(stage.connector)
      const status = await connectors.status(stage.connector)
      const stall = stallOf(stage, { members, desired, status })
      if (stall === undefined) this.#stalls.delete(stage)
      else if (stall.text !== this.#stalls.get(stage)?.text) {
        this.#stalls.set(stage, { ...stall, sinceMs: atMs })
      }
    }
    const waiting = await offsets.topicsWithChanges()
    const before = this.#uncommittedSinceMs
    this.#uncommittedSinceMs = new Map(waiting.map((id) => [id, before.get(id) ?? atMs]))
    this.#lookedMs = atMs
  }

  /** By topic name. While all is well it asks the database nothing. */
  async alarmsOf(statuses: readonly Status[]): Promise<Map<string, Alarm[]>> {
    const { topics, offsets } = this.#needs
    const compactorStall = this.#believed(COMPACTOR)
    const committerStall = this.#believed(COMMITTER)
    const suspects = statuses.flatMap(({ name, alarms, table_freshness_ms: freshnessMs }) => {
      const topic = topics.byName(name)
      const objectiveMs = freshnessObjectiveMs(topic)
      const isSuspect = compactorStall || committerStall || (freshnessMs ?? 0) > objectiveMs
      return topic && isSuspect ? [{ topic, objectiveMs, freshnessMs, raised: alarms }] : []
    })
    if (suspects.length === 0) return new Map()
    const backlogs = new Map((await offsets.backlog()).map((one) => [one.topicId, one]))
    return new Map(
      suspects.map(({ topic, ...known }) => {
        const sinceMs = this.#uncommittedSinceMs.get(topic.id)
        const uncommittedMs = sinceMs === undefined ? undefined : this.#lookedMs - sinceMs
        const waits = { backlog: backlogs.get(topic.id), uncommittedMs }
        const symptoms = { ...known, ...waits, compactorStall, committerStall }
        return [topic.name, diagnose(symptoms, Date.now())]
      }),
    )
  }

  #believed(stage: Stage): string | undefined {
    const stall = this.#stalls.get(stage)
    return stall && this.#lookedMs - stall.sinceMs >= stall.graceMs ? stall.text : undefined
  }
}
