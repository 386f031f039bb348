// The routes of `rollback` and `finalize`, and what status says of the way back.
import { provider } from '../../../runtime/plugin.ts'
import { Http } from '../../../runtime/services.ts'
import type { Topic } from '../../topics/service.ts'
import type { Entry } from '../journal.ts'
import { Migrations } from '../needs.ts'
import { requestFinalize } from './finalize.ts'
import type { Status } from './progress.ts'
import { whyEnded } from './refusals.ts'
import { requestRollback } from './request.ts'
import { cursorsOf } from './state.ts'
import { rollbackUntil, topicSettings } from './window.ts'

export const rollbackRoutes = provider({
  name: 'rollback',
  config: {},
  needs: { migrations: Migrations, http: Http },
  provides: {},
  async start({ services: { migrations, http } }) {
    const { topics, journal } = migrations
    topics.declare(topicSettings)
    const requests = { rollback: requestRollback, finalize: requestFinalize }
    for (const [action, request] of Object.entries(requests)) {
      http.post<{ Params: { name: string } }>(
        `/topics/:name/${action}`,
        async ({ params }, reply) => {
          await request(migrations, params.name)
          return reply.code(202).send({ name: params.name })
        },
      )
    }
    topics.report(async (asked) => {
      const entries = await journal.all()
      const reports = new Map<string, Record<string, unknown>>()
      for (const topic of asked) {
        const entry = entries.get(topic.id)
        if (entry) reports.set(topic.id, { ...(await statusOf(migrations, topic, entry)) })
      }
      return reports
    })
    return {}
  },
})

async function statusOf(
  { offsets }: Migrations,
  topic: Topic,
  entry: Entry,
): Promise<Pick<Status, 'rollback_until' | 'way_back'>> {
  const { rollback } = entry
  const noWayBack = whyEnded(topic, entry)
  const wayBack = topic.marks?.wayBack
  let behind: number | null = null
  if (rollback && topic.phase === 'rollback' && topic.reads === 'log') {
    const cursors = cursorsOf(rollback)
    behind = (await offsets.bounds(topic.id)).reduce(
      (sum, { highWatermark }, index) =>
        sum + Number(highWatermark - (cursors[index]?.offset ?? 0n)),
      0,
    )
  }
  return {
    rollback_until: rollbackUntil(topic, entry),
    way_back: {
      state: wayBack === 'open' && noWayBack !== null ? 'lost' : (wayBack ?? 'none'),
      reason: noWayBack,
      suspends_retention: wayBack === 'open',
      records_to_replay: behind,
      pause_ms: rollback?.pauseMs ?? null,
    },
  }
}
