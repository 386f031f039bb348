// Wires the migration route, a cutover task for each migrating topic, and the watch on shells.
import { connector, provider } from '../../runtime/plugin.ts'
import { Http } from '../../runtime/services.ts'
import { duration } from '../../runtime/settings.ts'
import { repeat } from '../../runtime/waiting.ts'
import { Log } from '../diskless/service.ts'
import { taskPerTopic } from '../topics/service.ts'
import { adoptParts } from './adopt/parts.ts'
import { cancelParts } from './cancel/parts.ts'
import { declaredMigration } from './declared.ts'
import { type Entry, Journal, migrations } from './journal.ts'
import { moveTopic } from './moves.ts'
import { base, CUTOVER_CONNECTOR, Migrations } from './needs.ts'
import { planProvider } from './plan/provider.ts'
import { CUTOVER_SETTINGS } from './plan/settings.ts'
import { type MigrationRequest, REQUEST_SCHEMA, requestMigration } from './request.ts'
import { keepWindows } from './rollback/keeper.ts'
import { rollbackRoutes } from './rollback/routes.ts'
import { topicSettings as rollbackSettings } from './rollback/window.ts'
import { runParts } from './runs/parts.ts'
import { listClassic } from './runs/status.ts'
import { RunStore, runMigrations } from './runs/store.ts'
import { Shells } from './shells.ts'
import { StrayCollector } from './strays/collector.ts'
import { verifyParts } from './verify/provider.ts'
import { withoutKafka } from './without-kafka.ts'

export const topicSettings = { ...rollbackSettings, ...CUTOVER_SETTINGS }

export default [
  provider({
    name: 'migration',
    config: {
      'cutover.timeout.ms': duration(
        "How long a cutover holds produces before it gives way and lifts the fence. Keep it below the producers' request timeout.",
        10_000,
        100,
      ),
      'run.stall.ms': duration(
        "How long a topic's lag may fail to shrink before its run starts another topic beside it.",
        60_000,
        100,
      ),
      'shell.check.interval.ms': duration(
        'How often to look for changes made directly in Kafka, 50 topics at a time.',
        5000,
        10,
      ),
    },
    needs: { ...base, http: Http },
    provides: { migrations: Migrations },
    async start({ config, services }) {
      const { database, topics, connectors, http } = services
      await database.migrate('migration', migrations)
      await database.migrate('migration-runs', runMigrations)
      const journal = new Journal(database)
      const provided: Migrations = {
        ...services,
        journal,
        runs: new RunStore(database),
        runStallMs: config['run.stall.ms'],
        cutoverTimeoutMs: config['cutover.timeout.ms'],
        shellCheckMs: config['shell.check.interval.ms'],
      }
      http.post<{ Params: { name: string }; Body: MigrationRequest | null }>(
        '/topics/:name/migrate',
        { schema: { body: REQUEST_SCHEMA } },
        async ({ params, body }, reply) => {
          const warnings = await requestMigration(provided, params.name, body ?? {})
          if (!body?.dry_run) await provided.runs.withdraw({ name: params.name })
          return reply.code(202).send({ name: params.name, warnings })
        },
      )
      topics.report(async () => {
        const entries = [...(await journal.all())]
        return new Map(
          entries.map(([id, { target, error, pauseMs }]) => [
            id,
            { migration: { target, error, pause_ms: pauseMs } },
          ]),
        )
      })
      topics.annexes.push({
        name: 'migration',
        read: () => journal.all(),
        restore: (transaction, id, entry) => journal.note(transaction, id, entry as Entry),
      })
      topics.listClassicWith(() => listClassic(provided))
      // A cutover that stopped halfway would hold produces for as long as the pause.
      const cutover = { 'connector.class': 'Cutover' }
      await connectors.ensure(CUTOVER_CONNECTOR, cutover, { pausesItself: true })
      await connectors.ensure('icebridge-shells', { 'connector.class': 'Shells' })
      return { migrations: provided }
    },
  }),
  connector({
    name: 'Cutover',
    type: 'source',
    config: {},
    needs: { migrations: Migrations },
    plan: ({ services, signal }) =>
      taskPerTopic(
        services.migrations.topics,
        (topic) => topic.phase !== 'diskless' && !topic.deleted,
        signal,
      ),
    run: (context, { topicId }) => moveTopic(context, topicId),
  }),
  connector({
    name: 'Shells',
    type: 'source',
    config: {},
    needs: { migrations: Migrations, log: Log },
    async *plan() {
      yield [{}]
    },
    async run(context) {
      const { migrations: services, log } = context.services
      const strays = new StrayCollector(services, log, context.lease)
      const shells = new Shells(services, strays, context.log)
      repeat(context, 'checking shells', services.shellCheckMs, () => shells.round())
      keepWindows(context, services)
    },
  }),
  declaredMigration,
  withoutKafka,
  ...verifyParts,
  planProvider,
  rollbackRoutes,
  ...adoptParts,
  ...cancelParts,
  ...runParts,
]
