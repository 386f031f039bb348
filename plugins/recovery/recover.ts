// Brings a restored database up to its bucket, with every worker stopped.

import { RUNTIME_SETTINGS } from '../../runtime/host/settings.ts'
import { provider, service } from '../../runtime/plugin.ts'
import { Cluster, Database, Installation } from '../../runtime/services.ts'
import { pause } from '../../runtime/waiting.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { Log } from '../diskless/service.ts'
import { TableRecovery } from '../iceberg/service.ts'
import { OffsetMap } from '../offset-map/service.ts'
import { Parquet } from '../parquet/service.ts'
import { Storage } from '../storage/service.ts'
import { Topics } from '../topics/service.ts'
import { clashingObjects } from './clashes.ts'
import { Counter } from './counter.ts'
import { type JournalServices, listEntries, putEntry, readStates } from './entries.ts'
import { gather, highest, type TopicEvidence } from './evidence.ts'
import { recoverTopic, type TopicReport, type TopicServices } from './recover-topic.ts'
import { countRecoveries, recoveryFact } from './service.ts'

const MEMBER_POLL_MS = 250
const UNCLAIMED_PREFIX = 'unclaimed/'

type Services = JournalServices &
  TopicServices & { database: Database; cluster: Cluster; installation: Installation }

export interface Report {
  readonly topics: readonly TopicReport[]
  /** Copies of WAL objects whose topic nothing describes, or whose offsets were given out twice. */
  readonly unclaimed: readonly string[]
}

/** `onTopic` hears of each topic as soon as it is done. */
export type Recover = (onTopic?: (report: TopicReport) => void) => Promise<Report>
export const Recover = service<Recover>('recover')

/** Takes the place of the plugin's own provider, which would refuse to start. */
export const recoverer = provider({
  name: 'recovery',
  config: { 'lease.ms': RUNTIME_SETTINGS['lease.ms'] },
  needs: {
    database: Database,
    cluster: Cluster,
    installation: Installation,
    storage: Storage,
    topics: Topics,
    offsets: OffsetMap,
    parquet: Parquet,
    log: Log,
    tables: TableRecovery,
  },
  provides: { recover: Recover },
  async start({ config, services, signal }) {
    const counter = await Counter.open(services.database)
    const run: Recover = async (onTopic) => {
      // A backup lists the workers of its time, and a killed one stays listed for a lease.
      await refuseLiveWorkers(services.cluster, config['lease.ms'], signal)
      await counter.demandRecovery()
      await refuseLiveWorkers(services.cluster, config['lease.ms'], signal)
      return recover(services, counter, onTopic)
    }
    return { recover: run }
  },
})

async function refuseLiveWorkers(
  cluster: Cluster,
  patienceMs: number,
  signal: AbortSignal,
): Promise<void> {
  for (const endMs = performance.now() + patienceMs; ; await pause(MEMBER_POLL_MS, signal)) {
    const isLast = signal.aborted || performance.now() > endMs
    const others = (await cluster.members()).filter(({ id }) => id !== cluster.self.id)
    if (others.length === 0) return
    if (!isLast) continue
    const names = others.map(({ id }) => id).join(', ')
    throw new IcebridgeError('conflict', `Workers are live: ${names}. Stop them all first.`)
  }
}

async function recover(
  services: Services,
  counter: Counter,
  onTopic: Parameters<Recover>[0],
): Promise<Report> {
  const { storage, topics, offsets, installation } = services
  const names = await listEntries(storage.objects)
  const { tick } = await counter.read()
  const evidence = await gather(services, names, tick)
  const all = [...evidence.topics.values()]
  const known = all.flatMap(({ state, ...rest }) => (state ? [{ state, ...rest }] : []))

  const reports: TopicReport[] = []
  // A deleted topic gives up its name, and claims its table, before a successor can.
  known.sort((left, right) => Number(right.state.topic.deleted) - Number(left.state.topic.deleted))
  for (const found of known) {
    await topics.restore(found.state.topic, found.state.annexes)
    const report = await recoverTopic(services, found.state, found, evidence.walKeys)
    reports.push(report)
    onTopic?.(report)
  }
  const unclaimed = await setAside(storage, all, evidence.walKeys)

  await refuseOtherWriters(storage, new Set(names.map(({ key }) => key)))
  // Every record in the objects that the database does not know now has another home.
  await offsets.abandon([...evidence.walKeys])
  const nextTick = highest(tick, names.at(-1)?.tick ?? 0n) + 1n
  await putEntry(storage.objects, nextTick, { topics: await readStates(services), receipts: [] })
  const number = (await countRecoveries(installation)) + 1
  await installation.pin(recoveryFact(number), new Date().toISOString())
  await counter.recovered(nextTick)
  return { topics: reports, unclaimed }
}

/** Puts the objects beyond the sweep's reach, and returns the copies' addresses. */
async function setAside(
  { wal, objects }: Storage,
  topics: readonly TopicEvidence[],
  walKeys: ReadonlySet<string>,
): Promise<string[]> {
  const mentioned = topics.flatMap(({ state, placed, unplaced }) =>
    state
      ? clashingObjects(placed)
      : [...placed.map(({ objectKey }) => objectKey), ...unplaced.map(({ key }) => key)],
  )
  const keys = [...new Set(mentioned)].filter((key) => walKeys.has(key))
  for (const key of keys) await objects.put(UNCLAIMED_PREFIX + key, [await wal.get(key)])
  return keys.map((key) => objects.url(UNCLAIMED_PREFIX + key))
}

/** A worker that still runs on the database that was replaced is a member only there. */
async function refuseOtherWriters(storage: Storage, known: ReadonlySet<string>): Promise<void> {
  if ((await listEntries(storage.objects)).every(({ key }) => known.has(key))) return
  throw new IcebridgeError(
    'conflict',
    `A worker is still writing to ${storage.objects.url('')}, on another database. Stop it, restore the backup again, and recover again.`,
  )
}
