// Keeps this worker's valve at the stored stage, acknowledges it, and restarts after the detach.
import type { Scope } from '../../runtime/plugin.ts'
import type { Cluster, Database } from '../../runtime/services.ts'
import { repeat } from '../../runtime/waiting.ts'
import type { Classic } from '../classic/service.ts'
import type { Topics } from '../topics/service.ts'
import { Coordinators } from '../transactions/service.ts'
import { topicBlockers } from './findings.ts'
import { gateOf } from './gate.ts'
import { type DetachStore, type Prospect, STATE_CHANNEL } from './store.ts'
import { Valve } from './valve.ts'

const POLL_MS = 1000

export interface Following {
  readonly store: DetachStore
  readonly database: Database
  readonly cluster: Cluster
  readonly classic: Classic
  readonly topics: Topics
  restart(): void
}

/** Call before anything is relayed, and as a member: no import can then overlook this worker. */
export async function follow(scope: Scope, needs: Following, prospect: Prospect): Promise<Valve> {
  const { store, database, cluster, classic, topics } = needs
  const coordinators = new Coordinators()
  const valve = new Valve(
    {
      cluster,
      signal: scope.signal,
      read: () => store.read(),
      async isUnderWay(transaction) {
        const { value } = await coordinators.describe(classic, transaction)
        return value.transactionState === 'Ongoing'
      },
      async isKafkaNeeded() {
        const names = (await classic.describeTopics()).map(({ name }) => name)
        return topicBlockers(names, topics.all()).length > 0
      },
    },
    await store.read(),
  )
  classic.guardWith(gateOf(valve, scope.signal))

  let stated = ''
  async function step(): Promise<void> {
    await valve.refresh()
    const { stage, revision } = valve.state
    if (stage === 'detached') return needs.restart()
    const statement = `${cluster.generation()} ${revision}`
    if (statement === stated || !valve.complies) return
    await store.acknowledge(cluster.self.id, { revision, prospect })
    if (stage !== 'attached') scope.log.info({ stage }, 'detach stage')
    stated = statement
  }

  await forgetTheDead(needs)
  await step()
  scope.defer(() => store.forget(cluster.self.id))
  scope.defer(database.listen(STATE_CHANNEL, () => valve.moved.ring()))
  repeat(scope, 'following the detach', POLL_MS, step, valve.moved)
  return valve
}

/** Only while nothing waits for acknowledgements, since the next stage has each stated anew. */
async function forgetTheDead({ store, cluster }: Following): Promise<void> {
  const known = await store.acknowledgements()
  const live = new Set((await cluster.members()).map(({ id }) => id))
  if ((await store.read()).stage !== 'attached') return
  for (const workerId of known.keys()) if (!live.has(workerId)) await store.forget(workerId)
}
