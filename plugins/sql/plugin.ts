// Wires SQL: its route, its catalog, and the connector that runs each continuous query.
import { provider } from '../../runtime/plugin.ts'
import { Http } from '../../runtime/services.ts'
import { queryConnector } from './catalog/connector.ts'
import { MIGRATIONS, Relations } from './catalog/relations.ts'
import { listQueries } from './catalog/status.ts'
import { ENGINE_SETTINGS, openEngine } from './engine/engine.ts'
import { base, Needs } from './needs.ts'
import { addSqlRoute } from './routes.ts'
import { startCheckpoints } from './runner/sweep.ts'
import { Queries, Samples } from './service.ts'

export default [
  provider({
    name: 'sql',
    config: ENGINE_SETTINGS,
    needs: { ...base, http: Http },
    provides: { needs: Needs, queries: Queries, samples: Samples },
    async start(context) {
      const { http, ...services } = context.services
      await services.database.migrate('sql', MIGRATIONS)
      await startCheckpoints(context, services)
      const needs: Needs = {
        ...services,
        engine: openEngine(context, context.config, services.cluster.dataDir),
        relations: new Relations(services.database),
      }
      addSqlRoute(context, http, needs)
      const queries: Queries = { list: (signal) => listQueries(needs, signal) }
      const load = (): Promise<typeof import('./samples.ts')> => import('./samples.ts')
      const samples: Samples = {
        valueJson: async (record) => (await load()).valueJson(needs, record),
        selectJson: async (text, signal) => (await load()).selectJson(needs, text, signal),
      }
      return { needs, queries, samples }
    },
  }),
  queryConnector,
]
