// Starts the services that the runtime itself gives to plugins.
import { resolve } from 'node:path'
import { openInstallation } from '../cluster/installation.ts'
import { Leases } from '../cluster/leases.ts'
import { Membership } from '../cluster/membership.ts'
import { serveConnectApi } from '../connect/api.ts'
import { ConnectorCatalog } from '../connectors/catalog.ts'
import { ConnectorClasses } from '../connectors/classes.ts'
import { Definitions } from '../connectors/definitions.ts'
import { OffsetStore } from '../connectors/offsets.ts'
import type { SchedulerServices } from '../connectors/scheduler.ts'
import { ConnectorStore } from '../connectors/store.ts'
import { migrations } from '../connectors/tables.ts'
import { TopicTracker } from '../connectors/topics.ts'
import { addWorkerRoutes } from '../http/routes.ts'
import { createHttpServer } from '../http/server.ts'
import { openJobs, preloadJobs } from '../jobs/open.ts'
import type { LogLevels } from '../log-levels.ts'
import { openMetrics } from '../metrics/open.ts'
import { provider, service } from '../plugin.ts'
import {
  Cluster,
  ConnectorOffsets,
  Connectors,
  Database,
  Http,
  Installation,
  Jobs,
  Metrics,
  Restart,
  TopicTracking,
} from '../services.ts'
import { openDatabase } from '../sql/database.ts'
import type { AnyConnector, AnyProvider } from './parts.ts'
import { RUNTIME_SETTINGS } from './settings.ts'

/** For the host alone, which starts the scheduler once every provider has started. */
export const Scheduling = service<SchedulerServices>('scheduling')

export function coreProvider(
  connectorClasses: readonly AnyConnector[],
  levels: LogLevels,
  restart: () => void,
): AnyProvider {
  return provider({
    name: 'runtime',
    config: RUNTIME_SETTINGS,
    needs: {},
    provides: {
      database: Database,
      cluster: Cluster,
      installation: Installation,
      connectors: Connectors,
      offsets: ConnectorOffsets,
      tracking: TopicTracking,
      jobs: Jobs,
      http: Http,
      metrics: Metrics,
      restart: Restart,
      scheduling: Scheduling,
    },
    async start(context) {
      const { config, log } = context
      const dataDir = resolve(config['data.dir'])
      const database = await openDatabase({ url: config['metadata.url'], dataDir }, log)
      context.defer(() => database.close())
      const installation = await openInstallation(database)

      const { roles, zone } = config
      const jobsOptions = {
        redisUrl: config['queue.url'],
        postgresUrl: config['metadata.url'],
        installationId: installation.id,
        leaseMs: config['lease.ms'],
      }
      if (roles.includes('compactor')) await preloadJobs(jobsOptions)
      const jobs = openJobs(context, jobsOptions)

      const membership = new Membership(database, { roles, zone, leaseMs: config['lease.ms'] })
      await membership.join(context)
      const leases = new Leases(database, membership.self.id)
      const cluster: Cluster = {
        self: membership.self,
        dataDir,
        liveUntilMs: () => membership.liveUntilMs,
        generation: () => membership.generation,
        members: () => membership.members(),
        fence: (transaction, lease) => leases.fence(transaction, lease),
      }

      await database.migrate('connectors', migrations)
      const store = new ConnectorStore(database, leases)
      const classes = new ConnectorClasses(connectorClasses)
      const connectors = new ConnectorCatalog(new Definitions(database), store, leases, classes)
      const offsets = new OffsetStore(database, leases)
      const tracking = new TopicTracker(database)

      const http = createHttpServer(log, config)
      addWorkerRoutes(http, cluster, installation)
      const metrics = await openMetrics(http, config, log)
      await serveConnectApi(context, http, { database, connectors, offsets, tracking, levels })

      const scheduling = { database, membership, leases, store, levels }
      return {
        database,
        cluster,
        installation,
        connectors,
        offsets,
        tracking,
        jobs,
        http,
        metrics,
        restart,
        scheduling,
      }
    },
  })
}
