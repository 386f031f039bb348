// Wires the routes that start a verification and tell how it stands, and the scheduled runs.
import type { FastifyInstance } from 'fastify'
import { type Context, provider } from '../../../runtime/plugin.ts'
import { Cluster, Database, Http } from '../../../runtime/services.ts'
import { duration } from '../../../runtime/settings.ts'
import { ThreadPool } from '../../../runtime/threads.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { type KafkaPresence, WITHOUT_KAFKA } from '../../classic/service.ts'
import { Catalog, CopyTables, TableSources, Tables } from '../../iceberg/service.ts'
import { OffsetMap } from '../../offset-map/service.ts'
import { Parquet } from '../../parquet/service.ts'
import { Storage } from '../../storage/service.ts'
import { type Topic, Topics } from '../../topics/service.ts'
import { Migrations } from '../needs.ts'
import { CURSOR_MIGRATIONS, CursorStore } from './cursor-store.ts'
import type { VerifyServices } from './reading.ts'
import { Runner } from './runner.ts'
import { schedule, scheduleReporter } from './schedule.ts'
import { dropVerification, MIGRATIONS, VerificationStore } from './store.ts'
import type { VerifyOperations } from './thread.ts'

const ROUTE = '/topics/:name/verify'
type Named = { Params: { name: string } }

type Needs = Omit<VerifyServices, 'threads'> & { readonly http: FastifyInstance }

const needs = {
  database: Database,
  cluster: Cluster,
  topics: Topics,
  offsets: OffsetMap,
  http: Http,
  storage: Storage,
  parquet: Parquet,
  catalog: Catalog,
  tables: Tables,
  copyTables: CopyTables,
  sources: TableSources,
}

const config = {
  'verify.interval.ms': duration(
    "How often to compare what is new in each topic's log and table. -1 turns it off.",
    3_600_000,
    -1,
  ),
}
type Config = { readonly 'verify.interval.ms': number }

async function start(context: Context<Config, Needs>): Promise<object> {
  const { http, database, cluster, topics } = context.services
  await database.migrate('verify', MIGRATIONS)
  await database.migrate('verify-schedule', CURSOR_MIGRATIONS)
  // One thread for all, so that verifying never takes more than a core from the clients.
  const threads = new ThreadPool<VerifyOperations>(new URL('thread.ts', import.meta.url), {
    size: 1,
  })
  context.defer(() => threads.close())
  const store = new VerificationStore(database, cluster)
  const services = { ...context.services, threads }
  const runner = new Runner(context, services, store)
  const cursors = new CursorStore(database, cluster)
  topics.whenDeleting(dropVerification)
  topics.report(scheduleReporter(cursors))
  const intervalMs = context.config['verify.interval.ms']
  if (intervalMs >= 0 && cluster.self.roles.includes('tasks')) {
    schedule(context, { services, store: cursors, manual: store, intervalMs })
  }

  async function topicNamed(name: string): Promise<Topic> {
    await topics.refresh()
    const topic = topics.byName(name)
    if (topic) return topic
    const message = `No topic named ${name} is mirrored or diskless. Check the name, or migrate it first.`
    throw new IcebridgeError('missing', message)
  }
  http.post<Named>(ROUTE, async ({ params }, reply) =>
    reply.code(202).send(await runner.start(await topicNamed(params.name))),
  )
  http.get<Named>(ROUTE, async ({ params: { name } }) => {
    const latest = await store.latest((await topicNamed(name)).id)
    if (latest) return latest
    throw new IcebridgeError('missing', `${name} has not been verified. Run "icebridge verify".`)
  })
  return {}
}

export const verifyParts = [
  provider({
    name: 'verify',
    config,
    needs: { ...needs, kafka: Migrations },
    provides: {},
    start,
  }),
  provider<Config & KafkaPresence, Needs, object>({
    name: 'verify-without-kafka',
    ...WITHOUT_KAFKA,
    config: { ...WITHOUT_KAFKA.config, ...config },
    needs,
    provides: {},
    start,
  }),
]
