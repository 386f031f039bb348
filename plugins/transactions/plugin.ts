// Wires transactions on diskless topics, with Kafka as their coordinator.
import { provider } from '../../runtime/plugin.ts'
import { WITH_KAFKA } from '../classic/service.ts'
import { Transactions } from '../gateway/service.ts'
import { OffsetMap } from '../offset-map/service.ts'
import { Drains } from './drain.ts'
import { Health } from './health.ts'
import { MarkerTopics } from './marker-topics.ts'
import { needs } from './needs.ts'
import { reportTransactions } from './status.ts'
import { Storing } from './storing.ts'
import { Survey } from './survey.ts'
import { kafkaTransactions } from './transactions.ts'

export default provider({
  name: 'transactions',
  ...WITH_KAFKA,
  needs: { ...needs, offsets: OffsetMap },
  provides: { transactions: Transactions },
  async start(context) {
    const { services } = context
    const health = new Health()
    const storing = new Storing(context, health, services.log.flushMs)
    const drains = new Drains(services, (drain) => storing.read(drain))
    const markerTopics = new MarkerTopics(services)
    new Survey(context, { ...services, drains, health, markerTopics }).start()
    services.topics.report((topics) => reportTransactions(services.offsets, topics))
    const ended = (producerId: bigint): void => storing.ended(producerId)
    return { transactions: kafkaTransactions(context, services, { drains, markerTopics, ended }) }
  },
})
