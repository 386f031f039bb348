// The HTTP routes of runs.
import { randomUUID } from 'node:crypto'
import type { FastifyInstance } from 'fastify'
import { parseSetting, parseSettings, type SettingTexts } from '../../../runtime/settings.ts'
import { IcebridgeError, isKind } from '../../../schemas/errors.ts'
import { TARGET } from '../journal.ts'
import type { Migrations } from '../needs.ts'
import { type Listed, MAX_TOPICS } from '../patterns.ts'
import { tidied } from '../plan/given-settings.ts'
import { REQUEST_SCHEMA, requestMigration } from '../request.ts'
import { TOPIC_NAME } from '../selection.ts'
import { LIMITS } from './limits.ts'
import { targetFor } from './look.ts'
import type { Run, RunStatus } from './run.ts'

/** Settings that this many topics in a row refuse are taken to be wrong for all. */
const SAMPLE_SIZE = 3
const MAX_BODY_BYTES = 4 * 2 ** 20

export interface RunRequest {
  readonly topics: readonly string[]
  readonly to?: string
  readonly settings?: SettingTexts
  readonly concurrency?: number | string
  readonly bandwidth?: number | string
}

const RUN_SCHEMA = {
  type: 'object',
  required: ['topics'],
  // A `dry_run` that was passed over would start every migration.
  propertyNames: { enum: ['topics', 'to', 'settings', 'concurrency', 'bandwidth'] },
  properties: {
    topics: {
      type: 'array',
      items: { type: 'string', pattern: TOPIC_NAME.source },
      minItems: 1,
      maxItems: MAX_TOPICS,
    },
    to: REQUEST_SCHEMA.properties.to,
    settings: REQUEST_SCHEMA.properties.settings,
  },
}

export function addRunRoutes(http: FastifyInstance, services: Migrations): void {
  const { runs, classic } = services

  async function statusOf(id: string): Promise<RunStatus> {
    const run = await runs.run(id)
    if (run === undefined) throw new IcebridgeError('missing', `There is no run ${id}.`)
    const members = await runs.members(id)
    return { ...run, topics: members.map(({ name, state, error }) => ({ name, state, error })) }
  }

  // Unlike `/topics`, it fails while Kafka is down, so a pattern never takes only some topics.
  http.get('/topic-names', async (): Promise<Listed[]> => {
    return (await classic.describeTopics()).map(({ name, internal }) => ({ name, internal }))
  })
  http.post<{ Body: RunRequest }>(
    '/runs',
    { schema: { body: RUN_SCHEMA }, bodyLimit: MAX_BODY_BYTES },
    async ({ body }, reply) => {
      const run = runOf(body)
      const names = [...new Set(body.topics)]
      await checkSettings(services, run, names.slice(0, SAMPLE_SIZE))
      await runs.enqueue(run, names)
      return reply.code(202).send(await statusOf(run.id))
    },
  )
  http.get('/runs', async () =>
    Promise.all((await runs.unfinished()).map(({ id }) => statusOf(id))),
  )
  http.get<{ Params: { id: string } }>('/runs/:id', ({ params }) => statusOf(params.id))
  http.delete<{ Params: { id: string } }>('/runs/:id', async ({ params }) => {
    await runs.withdraw({ run_id: params.id, state: 'queued' })
    return statusOf(params.id)
  })
}

function runOf({ to, settings, concurrency, bandwidth }: RunRequest): Run {
  const limits = { concurrency: String(concurrency ?? ''), bandwidth: String(bandwidth ?? '') }
  return {
    id: randomUUID(),
    to: parseSetting('to', TARGET, to),
    settings: tidied(settings ?? {}),
    ...parseSettings(LIMITS, limits),
  }
}

async function checkSettings(
  services: Migrations,
  run: Run,
  names: readonly string[],
): Promise<void> {
  if (Object.keys(run.settings).length === 0) return
  const refusals: unknown[] = []
  for (const name of names) {
    const to = targetFor(services.topics, name, run.to)
    const checking = requestMigration(services, name, { to, settings: run.settings, dry_run: true })
    const refusal = await checking.catch((error: unknown) => error)
    if (!isKind(refusal, 'invalid')) return
    refusals.push(refusal)
  }
  throw refusals[0]
}
