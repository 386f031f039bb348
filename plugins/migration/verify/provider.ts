// Wires the routes that start a verification and tell how it stands.
import { provider } from '../../../runtime/plugin.ts'
import { Http } from '../../../runtime/services.ts'
import { ThreadPool } from '../../../runtime/threads.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { Catalog, CopyTables, Tables } from '../../iceberg/service.ts'
import { Parquet } from '../../parquet/service.ts'
import { Storage } from '../../storage/service.ts'
import type { Topic } from '../../topics/service.ts'
import { Migrations } from '../needs.ts'
import { Runner } from './runner.ts'
import { MIGRATIONS, VerificationStore } from './store.ts'
import type { VerifyOperations } from './thread.ts'

const ROUTE = '/topics/:name/verify'
type Named = { Params: { name: string } }

export const verifying = provider({
  name: 'verify',
  config: {},
  needs: {
    migrations: Migrations,
    http: Http,
    storage: Storage,
    parquet: Parquet,
    catalog: Catalog,
    tables: Tables,
    copyTables: CopyTables,
  },
  provides: {},
  async start(context) {
    const { migrations, http, ...others } = context.services
    const { database, cluster, topics } = migrations
    await database.migrate('verify', MIGRATIONS)
    // One thread for all, so that verifying never takes more than a core from the clients.
    const threads = new ThreadPool<VerifyOperations>(new URL('thread.ts', import.meta.url), {
      size: 1,
    })
    context.defer(() => threads.close())
    const store = new VerificationStore(database, cluster)
    const runner = new Runner(context, { ...migrations, ...others, threads }, store)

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
  },
})
