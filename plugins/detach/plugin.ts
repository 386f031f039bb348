// Wires the detach: its status on every worker, and its valve and steps on those that have Kafka.
import { provider, service } from '../../runtime/plugin.ts'
import { Cluster, Database, Http, Installation, Restart } from '../../runtime/services.ts'
import { duration } from '../../runtime/settings.ts'
import { isKind } from '../../schemas/errors.ts'
import { Classic } from '../classic/service.ts'
import {
  prepareImport,
  SECURITY_SETTINGS,
  type SecurityConfig,
  securityOf,
} from '../standalone/service.ts'
import { Storage } from '../storage/service.ts'
import { Topics } from '../topics/service.ts'
import { checkMark } from './bucket-mark.ts'
import { Driver } from './driver.ts'
import { follow } from './follow.ts'
import { needs, Store } from './needs.ts'
import { statusOf } from './status.ts'
import { DetachStore, type Prospect } from './store.ts'
import { survey } from './survey.ts'
import type { Valve } from './valve.ts'

const WorkersValve = service<Valve>('detach-valve')

const REQUEST_SCHEMA = {
  type: 'object',
  required: ['dry_run'],
  properties: { dry_run: { type: 'boolean' } },
}

function prospectOf(config: SecurityConfig): Prospect {
  try {
    const { needsLogin, checksAcls } = securityOf(config)
    return { needsLogin, checksAcls }
  } catch (error) {
    if (!isKind(error, 'invalid')) throw error
    return { needsLogin: false, checksAcls: false, refusal: error.message }
  }
}

export default [
  provider({
    name: 'detach-status',
    startsFirst: true,
    config: {},
    needs: {
      database: Database,
      cluster: Cluster,
      installation: Installation,
      http: Http,
      storage: Storage,
    },
    provides: { store: Store },
    async start({ services }) {
      await checkMark(services.storage.objects, services.installation)
      const store = await DetachStore.open(services.database)
      services.http.get('/detach', () => statusOf(store, services))
      return { store }
    },
  }),
  provider({
    name: 'detach-valve',
    // Before anything opens a connection to Kafka for a client.
    startsFirst: true,
    config: SECURITY_SETTINGS,
    needs: {
      store: Store,
      database: Database,
      cluster: Cluster,
      restart: Restart,
      classic: Classic,
      topics: Topics,
    },
    provides: { valve: WorkersValve },
    async start(context) {
      return { valve: await follow(context, context.services, prospectOf(context.config)) }
    },
  }),
  provider({
    name: 'detach',
    config: {
      'detach.timeout.ms': duration(
        "How long a detach holds requests before it gives way. Keep it below the clients' request timeout.",
        20_000,
        100,
      ),
    },
    needs: { ...needs, http: Http, valve: WorkersValve },
    provides: {},
    async start(context) {
      const { config, services, signal } = context
      // This provider needs the gateway, and so stops before it.
      context.defer(() => services.valve.stopHolding())
      const driver = new Driver(context, services)
      driver.start()
      services.http.post<{ Body: { dry_run: boolean } }>(
        '/detach',
        { schema: { body: REQUEST_SCHEMA } },
        async ({ body }) => {
          const report = await survey(services, signal)
          if (body.dry_run || report.blockers.length > 0) return report
          await prepareImport(services.database)
          await driver.begin(config['detach.timeout.ms'])
          return report
        },
      )
      return {}
    },
  }),
]
