// Wires up the offset map.
import { provider } from '../../runtime/plugin.ts'
import { Cluster, Database } from '../../runtime/services.ts'
import { integer } from '../../runtime/settings.ts'
import { repeat } from '../../runtime/waiting.ts'
import { Topics } from '../topics/service.ts'
import { openOffsetMap } from './offset-map.ts'
import { rowFaultsReporter } from './row-faults.ts'
import { OffsetMap } from './service.ts'
import { statusReporter } from './status.ts'

const MIN_TIDY_INTERVAL_MS = 10_000
const MAX_TIDY_INTERVAL_MS = 600_000

export default provider({
  name: 'offset-map',
  config: {
    'producer.id.expiration.ms': integer(
      "How long an idle producer's sequences are kept. Keep it at least as high as Kafka's.",
      86_400_000,
      { min: 1 },
    ),
  },
  needs: { database: Database, cluster: Cluster, topics: Topics },
  provides: { offsets: OffsetMap },
  async start(context) {
    const { config, services, signal } = context
    const producerExpiryMs = config['producer.id.expiration.ms']
    const offsets = await openOffsetMap({ ...services, producerExpiryMs, signal })
    services.topics.report(statusReporter(services.database, offsets))
    services.topics.report(rowFaultsReporter(services.database))
    const tidyMs = Math.min(Math.max(producerExpiryMs, MIN_TIDY_INTERVAL_MS), MAX_TIDY_INTERVAL_MS)
    repeat(context, 'Tidying the offset map', tidyMs, () => offsets.tidy())
    return { offsets }
  },
})
