// Wires the gateway, on workers that have its role.
import { provider, type Scope } from '../../runtime/plugin.ts'
import { Cluster, Database, Metrics } from '../../runtime/services.ts'
import { Bell, repeat } from '../../runtime/waiting.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { Log } from '../diskless/service.ts'
import { OffsetMap } from '../offset-map/service.ts'
import { isCancelled, Topics } from '../topics/service.ts'
import { Advertising } from './advertising.ts'
import { Clients } from './clients.ts'
import { CREATIONS_CHANNEL, Creations, MIGRATIONS } from './creations.ts'
import { checkExit } from './exit.ts'
import { InFlight } from './in-flight.ts'
import { Listeners } from './listeners.ts'
import { Router, type Unborn } from './router.ts'
import { TopicAdmin, Transactions, Upstream, Witness } from './service.ts'
import { GATEWAY_SETTINGS } from './settings.ts'
import { Shells } from './shells.ts'
import { StandIns } from './stand-ins.ts'
import { topicAdmin } from './topic-admin.ts'
import { Traffic } from './traffic.ts'
import { Hearings } from './witness/hearings.ts'
import { Observer } from './witness/observer.ts'

const RECOVER_INTERVAL_MS = 2000
const NONE_UNBORN: Unborn = { names: new Set(), reload: async () => undefined }

async function finishCreations(
  scope: Scope,
  database: Database,
  creations: Creations,
): Promise<void> {
  await database.migrate('gateway', MIGRATIONS)
  const announced = new Bell()
  await creations.reload()
  scope.defer(database.listen(CREATIONS_CHANNEL, () => announced.ring()))
  repeat(scope, 'finishing new topics', RECOVER_INTERVAL_MS, () => creations.recover(), announced)
}

export default provider({
  name: 'gateway',
  config: GATEWAY_SETTINGS,
  needs: {
    cluster: Cluster,
    database: Database,
    metrics: Metrics,
    topics: Topics,
    offsets: OffsetMap,
    log: Log,
    upstream: Upstream,
    transactions: Transactions,
  },
  provides: { witness: Witness, topicAdmin: TopicAdmin },
  async start(context) {
    const { config: settings, services, log: logger } = context
    const { cluster, database, metrics, topics, offsets, log, upstream, transactions } = services
    // Connectors write to Kafka as well, so a worker of any role is a witness.
    const observer = new Observer()
    const hearings = new Hearings(services, observer)
    if (!upstream.keepsLogs) await hearings.start(context)
    const witness: Witness = {
      produced: (sent, answer, sender) => observer.produced(sent, answer, sender),
      ask: (question, signal) => hearings.ask(question, signal),
    }
    const isGateway = cluster.self.roles.includes('gateway')
    const creations: Creations = new Creations(services, () => {
      if (isGateway) router.changes.ring()
    })
    const provided = { witness, topicAdmin: topicAdmin(services, creations, context.signal) }
    if (!isGateway) {
      if (!upstream.keepsLogs) await database.migrate('gateway', MIGRATIONS)
      return provided
    }

    const shells = new Shells(upstream)
    const standIns = new StandIns(topics, transactions, shells)
    const unborn = upstream.keepsLogs ? NONE_UNBORN : creations
    const router = new Router(topics, shells, unborn, standIns)
    const inFlight = new InFlight()
    const traffic = new Traffic(metrics, router, shells)
    context.defer(
      topics.onChange((topic) => {
        router.changes.ring()
        if (topic.deleted && !isCancelled(topic) && !topics.byName(topic.name))
          traffic.forget(topic.name)
      }),
    )
    topics.beforeAcknowledging((topic) => inFlight.drain(topic))
    if (!upstream.keepsLogs) await finishCreations(context, database, creations)

    const listeners: Listeners = new Listeners(settings, logger, (socket, brokerId) => {
      const loop = listeners.loopAt(brokerId, upstream)
      if (loop === undefined) return void clients.accept(socket, brokerId)
      logger.error(loop)
      socket.destroy()
    })
    const advertising = new Advertising(settings, services, listeners)
    const gateway = {
      settings,
      logger,
      topics,
      offsets,
      log,
      transactions,
      standIns,
      router,
      inFlight,
      observer,
      traffic,
      creations,
      directory: advertising.directory,
      keepsLogs: upstream.keepsLogs,
    }
    const clients = new Clients(gateway, upstream)
    const connections = metrics.gauge('connections', 'Kafka clients connected to this worker.')
    metrics.tallies.openConnections = () => clients.count
    metrics.beforeScrape(() => connections.replace([[{}, clients.count]]))
    context.defer(() => clients.stop())
    context.defer(() => listeners.close())
    const brokerIds = await upstream.brokerIds()
    const exits = settings['gateway.exit.brokers']
    if (exits?.size) checkExit(exits, brokerIds, topics.all())
    const port = await listeners.open(undefined)
    for (const brokerId of brokerIds) {
      await listeners.open(brokerId)
      const loop = listeners.loopAt(brokerId, upstream)
      if (loop) throw new IcebridgeError('invalid', loop)
    }
    await advertising.start(context)
    logger.info(`Kafka clients connect to ${settings['gateway.host']}:${port}`)
    return provided
  },
})
