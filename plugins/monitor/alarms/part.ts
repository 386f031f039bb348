// Runs the watchdog on every worker, since those that compact and commit may be the ones that died.
import { provider } from '../../../runtime/plugin.ts'
import { Cluster, Connectors } from '../../../runtime/services.ts'
import { repeat } from '../../../runtime/waiting.ts'
import { OffsetMap } from '../../offset-map/service.ts'
import { Topics } from '../../topics/service.ts'
import { Watchdog } from './watchdog.ts'

const LOOK_EVERY_MS = 3000

export const alarmsProvider = provider({
  name: 'monitor-alarms',
  config: {},
  needs: { cluster: Cluster, connectors: Connectors, offsets: OffsetMap, topics: Topics },
  provides: {},
  async start(context) {
    const watchdog = new Watchdog(context.services)
    context.services.topics.examine((statuses) => watchdog.alarmsOf(statuses))
    repeat(context, 'watching for stalls', LOOK_EVERY_MS, () => watchdog.look(performance.now()))
    return {}
  },
})
