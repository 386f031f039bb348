// Wires transactions on diskless topics, with Kafka as their coordinator.
import { provider } from '../../runtime/plugin.ts'
import { Transactions } from '../gateway/service.ts'
import { Drains } from './drain.ts'
import { MarkerTopics } from './marker-topics.ts'
import { needs } from './needs.ts'
import { kafkaTransactions } from './transactions.ts'

export default provider({
  name: 'transactions',
  config: {},
  needs,
  provides: { transactions: Transactions },
  async start(context) {
    const { services } = context
    const drains = new Drains(services)
    const markerTopics = new MarkerTopics(services)
    const ended = (): void => undefined
    return { transactions: kafkaTransactions(context, services, { drains, markerTopics, ended }) }
  },
})
