// Every compactor runs jobs. Each of the other duties is one leased task.
import { connector, provider } from '../../runtime/plugin.ts'
import { Cluster, Connectors, Jobs } from '../../runtime/services.ts'
import { collect } from './collect.ts'
import { scheduleCleaning } from './keys/schedule.ts'
import { base, Compaction, config, type Job } from './needs.ts'
import { rescue } from './rescue.ts'
import { retain } from './retention.ts'
import { topicSettings as retentionSettings } from './retention-policy.ts'
import { runJobs } from './runner.ts'
import { schedule } from './schedule.ts'
import { COMPACTOR_CONNECTOR, freshnessObjectiveMs, objectiveSettings } from './service.ts'
import { sweep } from './sweep.ts'

export const topicSettings = { ...retentionSettings, ...objectiveSettings }

const DUTIES = { schedule, retain, rescue, collect, sweep, clean: scheduleCleaning }

export default [
  provider({
    name: 'compactor',
    config,
    needs: { ...base, cluster: Cluster, connectors: Connectors, jobs: Jobs },
    provides: { compaction: Compaction },
    async start(context) {
      const { cluster, connectors, jobs, ...services } = context.services
      services.topics.declare(topicSettings)
      services.topics.report(
        async (topics) =>
          new Map(
            topics.map((topic) => [
              topic.id,
              { freshness_objective_ms: freshnessObjectiveMs(topic) },
            ]),
          ),
      )
      const queue = jobs.queue<Job>('compaction')
      const mergeQueue = jobs.queue<Job>('merge')
      const compaction: Compaction = { ...services, config: context.config, queue, mergeQueue }
      if (cluster.self.roles.includes('compactor')) runJobs(context, compaction)
      await connectors.ensure(COMPACTOR_CONNECTOR, { 'connector.class': 'Compactor' })
      return { compaction }
    },
  }),
  connector({
    name: 'Compactor',
    type: 'sink',
    role: 'compactor',
    config: {},
    needs: { compaction: Compaction },
    async *plan() {
      yield Object.keys(DUTIES).map((duty) => ({ duty: duty as keyof typeof DUTIES }))
    },
    run: async (context, { duty }) => DUTIES[duty](context, context.services.compaction),
  }),
]
