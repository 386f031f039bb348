// Runs a continuous query: read, process and commit, turn after turn, from its stored checkpoint.
import { pause } from '../../../runtime/waiting.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { tokenize } from '../../../schemas/sql/tokens.ts'
import { compileQuery } from '../operators/compile.ts'
import { openPipeline } from '../operators/pipeline.ts'
import { type Committed, commit, type Running } from './commit.ts'
import { Feed } from './feed.ts'
import { turn } from './flow.ts'
import { type Derived, type QueryContext, resume, type Start } from './resume.ts'
import { restoreState } from './state-objects.ts'

/** Without a backlog, how long after a turn began the next does: if it committed, and if not. */
const COMMIT_INTERVAL_MS = 1000
const POLL_INTERVAL_MS = 500

/** After any failure the sandbox is ahead of the checkpoint, so nothing here tries again. */
export async function runQuery(context: QueryContext, relation: Relation): Promise<void> {
  const { signal, services, connector } = context
  const { query } = relation
  if (query === undefined) throw new IcebridgeError('invalid', `${relation.name} has no query.`)
  const derived = { ...relation, query }
  const start = await resume(context, derived)
  const running = await open(context, derived, start)
  const topics = [running.stream, ...running.changelogs].map((feed) => feed.relation.topic)

  let last: Committed = start
  while (!signal.aborted) {
    const startedMs = performance.now()
    const taken = await turn(running, last.checkpoint, signal)
    const next = await commit(running, last, taken)
    if (next !== last) await services.tracking.track(connector, [...topics, relation.topic])
    const intervalMs = next === last ? POLL_INTERVAL_MS : COMMIT_INTERVAL_MS
    last = next
    if (!taken.hasBacklog && !taken.hasWindowsDue) {
      await pause(Math.max(0, startedMs + intervalMs - performance.now()), signal)
    }
  }
}

async function open(context: QueryContext, relation: Derived, start: Start): Promise<Running> {
  const { services: needs, signal } = context
  const sandbox = await needs.engine.forTask(signal)
  context.defer(() => sandbox.close())
  const tokens = tokenize(relation.query.select)
  const compiled = await compileQuery(sandbox, tokens, (name) => needs.relations.get(name))
  const pipeline = await openPipeline(sandbox, compiled)
  const places = { store: needs.storage.objects, pipeline, folder: sandbox.folder }
  await restoreState(places, start.checkpoint)

  const [stream, ...changelogs] = compiled.inputs.map((input, index) => {
    const mark = start.inputs.find((one) => one.relation === input.name)
    const feed = new Feed(needs, sandbox, input, `feed_${index}`, mark)
    context.defer(() => feed.close())
    return feed
  })
  if (stream === undefined) throw new IcebridgeError('invalid', 'The query reads no stream.')
  const { isWindowed } = compiled
  return { ...places, context, relation, needs, sandbox, isWindowed, stream, changelogs }
}
