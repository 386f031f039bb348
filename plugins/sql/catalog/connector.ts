// The connector of a continuous query: one task that runs it, and an alarm while that has failed.
import { connector, type Scope } from '../../../runtime/plugin.ts'
import { repeat } from '../../../runtime/waiting.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { Needs } from '../needs.ts'
import { QUERY_SETTINGS } from '../runner/settings.ts'
import { CONNECTOR_CLASS, connectorOf, QUERY_ALARM, relationNameOf } from './connector-names.ts'
import { errorOf, unitOf } from './status.ts'

const ALARM_INTERVAL_MS = 2000

export const queryConnector = connector({
  name: CONNECTOR_CLASS,
  type: 'sink',
  managedBy: "SQL's CREATE and DROP",
  config: QUERY_SETTINGS,
  needs: { needs: Needs },
  async *plan(context) {
    const { needs } = context.services
    if ((await needs.relations.entry(relationNameOf(context.connector))) === undefined) {
      // A CREATE that a DROP overtook has left it behind.
      return needs.connectors.remove(context.connector)
    }
    watchFailure(context, needs, await relationOf(needs, context.connector))
    yield [{}]
  },
  async run(context) {
    const { needs } = context.services
    const { runQuery } = await import('../runner/run.ts')
    await runQuery({ ...context, services: needs }, await relationOf(needs, context.connector))
  },
})

async function relationOf(needs: Needs, connectorName: string): Promise<Relation> {
  const entry = await needs.relations.entry(relationNameOf(connectorName))
  if (entry?.relation.query?.outputTopicId && entry.stage !== 'dropping') return entry.relation
  throw new IcebridgeError('unavailable', 'The query is being created or dropped.')
}

function watchFailure(scope: Scope, { connectors, topics }: Needs, relation: Relation): void {
  const name = connectorOf(relation.name)
  const alarm = (message?: string): Promise<void> =>
    topics.alarm(relation.query?.outputTopicId ?? '', QUERY_ALARM, message)
  repeat(scope, 'watching the query', ALARM_INTERVAL_MS, async () => {
    const unit = unitOf(await connectors.status(name))
    if (unit?.state !== 'FAILED') return alarm()
    const remedy = `Once that is mended, POST /connectors/${encodeURIComponent(name)}/tasks/0/restart.`
    return alarm(`The query that writes this topic has failed: ${errorOf(unit)} ${remedy}`)
  })
}
