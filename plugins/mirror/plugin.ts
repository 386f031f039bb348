// Runs one mirror task for each topic that has a log here and is still read from Kafka.
import { connector, provider } from '../../runtime/plugin.ts'
import { Connectors } from '../../runtime/services.ts'
import { unlessAborted } from '../../runtime/waiting.ts'
import { taskPerTopic } from '../topics/service.ts'
import { checkAligned } from './align.ts'
import { kafkaOffsets } from './kafka-offsets.ts'
import { reportLag } from './lag.ts'
import { needs } from './needs.ts'
import { Mirror } from './service.ts'
import { topicSettings } from './settings.ts'
import { isMirrored, MirrorTask } from './task.ts'
import { dropVoucher, migrations } from './vouchers.ts'

export { topicSettings }

export default [
  provider({
    name: 'mirror',
    config: {},
    needs: { ...needs, connectors: Connectors },
    provides: { mirror: Mirror },
    async start({ services }) {
      await services.database.migrate('mirror', migrations)
      services.topics.declare(topicSettings)
      services.topics.whenDeleting(dropVoucher)
      services.topics.report((topics, patience) => {
        const lags = reportLag(services, topics)
        return patience ? unlessAborted(lags, patience, 'Kafka').catch(() => new Map()) : lags
      })
      await services.connectors.ensure('icebridge-mirror', { 'connector.class': 'Mirror' })
      const mirror: Mirror = {
        kafkaOffsets: (layout, edge) => kafkaOffsets(services.classic, layout, edge),
        checkAligned: (topic, layout) => checkAligned(services, topic, layout),
      }
      return { mirror }
    },
  }),
  connector({
    name: 'Mirror',
    type: 'source',
    config: {},
    needs,
    plan: ({ services, signal }) => taskPerTopic(services.topics, isMirrored, signal),
    run: (context, { topicId }) => new MirrorTask(context, topicId).run(),
  }),
]
