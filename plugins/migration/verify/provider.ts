// Wires the routes that start a verification and tell how it stands.
import type { FastifyInstance } from 'fastify'
import { type Context, provider } from '../../../runtime/plugin.ts'
import { Cluster, Database, Http } from '../../../runtime/services.ts'
import { ThreadPool } from '../../../runtime/threads.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { Catalog, CopyTables, Tables } from '../../iceberg/service.ts'
import { OffsetMap } from '../../offset-map/service.ts'
import { Parquet } from '../../parquet/service.ts'
import { Storage } from '../../storage/service.ts'
import { type Topic, Topics } from '../../topics/service.ts'
import { Migrations } from '../needs.ts'
import { WITHOUT_KAFKA } from '../without-kafka.ts'
import type { VerifyServices } from './reading.ts'
import { Runner } from './runner.ts'
import { MIGRATIONS, VerificationStore } from './store.ts'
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
}

async function start(context: Context<unknown, Needs>): Promise<object> {
  const { http, database, cluster, topics } = context.services
  await database.migrate('verify', MIGRATIONS)
  // One thread for all, so that verifying never takes more than a core from the clients.
  const threads = new ThreadPool<VerifyOperations>(new URL('thread.ts', import.meta.url), {
    size: 1,
  })
  context.defer(() => threads.close())
  const store = new VerificationStore(database, cluster)
  const runner = new Runner(context, { ...context.services, threads }, store)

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
    config: {},
    needs: { ...needs, kafka: Migrations },
    provides: {},
    start,
  }),
  provider({ name: 'verify-without-kafka', ...WITHOUT_KAFKA, needs, provides: {}, start }),
]
