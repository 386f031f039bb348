// Wires the broker that takes Kafka's place when the settings name none.
import { provider } from '../../runtime/plugin.ts'
import { optional, text } from '../../runtime/settings.ts'
import { Transactions, Upstream } from '../gateway/service.ts'
import { ADMIN_SETTINGS, openAdmin } from './admin/part.ts'
import { type Needs, SERVICES } from './broker/needs.ts'
import { BROKER_SETTINGS, openBroker } from './broker/part.ts'
import { GROUP_SETTINGS, openGroups } from './groups/part.ts'
import { openSecurity, SECURITY_SETTINGS } from './security/part.ts'
import { openCoordinator, TRANSACTION_SETTINGS } from './transactions/part.ts'

export default provider({
  name: 'standalone',
  config: {
    'bootstrap.servers': optional(text('The existing Kafka, if there is one.')),
    ...BROKER_SETTINGS,
    ...ADMIN_SETTINGS,
    ...GROUP_SETTINGS,
    ...SECURITY_SETTINGS,
    ...TRANSACTION_SETTINGS,
  },
  needs: SERVICES,
  provides: { upstream: Upstream, transactions: Transactions },
  enabled: (config) => config['bootstrap.servers'] === undefined,
  async start(context) {
    const { config } = context
    const needs: Needs = { ...context.services, scope: context }

    const security = await openSecurity(needs, config)

    const admin = await openAdmin(needs, config, () => upstream.brokerIds())

    const groups = await openGroups(needs, config)

    const coordinator = await openCoordinator(needs, config, groups)
    const pendingOffsets = { handlers: groups.transactionalHandlers(coordinator) }

    const upstream: Upstream = await openBroker(needs, config, {
      handlers: [security, admin, groups, coordinator, pendingOffsets].flatMap(
        (part) => part.handlers,
      ),
      security,
      autoCreate: admin.autoCreate,
      createTopic: admin.createTopic,
      listGroups: groups.listGroups,
      listTransactions: coordinator.listTransactions,
    })
    return { upstream, transactions: coordinator.transactions }
  },
})
