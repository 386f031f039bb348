// Commits a turn's output, rejected rows, state and offsets as one, or nothing if nothing changed.
import { isDeepStrictEqual } from 'node:util'
import { IcebridgeError, isKind, messageOf } from '../../../schemas/errors.ts'
import { commitOutput } from '../output/commit.ts'
import { encodeOutput, encodeRejects, type OutputBatch } from '../output/encode.ts'
import type { Checkpoint, Counts, OutputMark } from './checkpoint.ts'
import { replaceCheckpoint } from './checkpoints.ts'
import type { Flow, Turn } from './flow.ts'
import { shownOffsets } from './offsets.ts'
import type { Derived, QueryContext, Start } from './resume.ts'
import { type StatePlaces, saveState } from './state-objects.ts'
import { combine } from './watermarks.ts'

export type Committed = Pick<Start, 'sequence' | 'checkpoint' | 'ends'>

export interface Running extends Flow, StatePlaces {
  readonly context: QueryContext
  readonly relation: Derived
}

export async function commit(running: Running, last: Committed, turn: Turn): Promise<Committed> {
  const { needs, relation, stream, changelogs } = running
  const { id: queryId, outputTopicId } = relation.query
  const sequence = last.sequence + 1n
  const { output, rejects, rejected } = turn.hasWorked ? await drain(running) : NOTHING
  const { state, objects } = turn.hasWorked
    ? await saveState(running, last.checkpoint.objects, { queryId, sequence })
    : last.checkpoint

  const length = Math.max(last.ends.length, needs.topics.byId(outputTopicId)?.partitions ?? 0)
  const ends = Array.from({ length }, (_, partition) => last.ends[partition] ?? 0n)
  for (const { partition, recordCount } of output) {
    ends[partition] = (ends[partition] ?? 0n) + BigInt(recordCount)
  }
  const { counts } = last.checkpoint
  const checkpoint: Checkpoint = {
    version: 1,
    inputs: [stream, ...changelogs].map(({ mark }) => mark),
    outputs: outputMarks(running, ends, state?.closedMs ?? null, turn.hasWindowsDue),
    watermarkMs: turn.watermarkMs,
    hasWindowsDue: turn.hasWindowsDue,
    counts: {
      read: counts.read + turn.rowsRead,
      written: output.reduce((sum, { recordCount }) => sum + recordCount, counts.written),
      late: counts.late + (rejected.get('late') ?? 0),
      unparseable: counts.unparseable + (rejected.get('unparseable') ?? 0),
      failed: counts.failed + (rejected.get('failed') ?? 0),
    },
    state,
    objects,
  }
  if (isDeepStrictEqual(checkpoint, last.checkpoint)) return last
  const next = { sequence, checkpoint, ends }
  await store(running, [...output, ...rejects], next)
  return next
}

interface Drained {
  readonly output: readonly OutputBatch[]
  readonly rejects: readonly OutputBatch[]
  readonly rejected: ReadonlyMap<keyof Counts, number>
}
const NOTHING: Drained = { output: [], rejects: [], rejected: new Map() }

async function drain({ sandbox, needs, relation, pipeline }: Running): Promise<Drained> {
  const output = await encodeOutput(sandbox, needs, relation)
  const reasons = await sandbox.rows<{ reason: keyof Counts; count: bigint }>(
    'SELECT reason, count(*) AS count FROM rejects GROUP BY reason',
  )
  const rejects = reasons.length > 0 ? await encodeRejects(sandbox, needs, relation.name) : []
  await pipeline.clear()
  const rejected = new Map(reasons.map(({ reason, count }) => [reason, Number(count)]))
  return { output, rejects, rejected }
}

function outputMarks(
  { stream: { lanes }, isWindowed }: Flow,
  ends: readonly bigint[],
  closedMs: number | null,
  hasWindowsDue: boolean,
): OutputMark[] {
  return ends.map((end, partition) => {
    if (isWindowed) {
      const isIdle = combine(lanes).isIdle && !hasWindowsDue
      return { end: String(end), clockMs: closedMs, isIdle, isMixed: false }
    }
    const sources = lanes.filter((lane) => lane.partition % ends.length === partition)
    return { end: String(end), ...combine(sources), isMixed: sources.length > 1 }
  })
}

async function store(
  { needs, context: { connector, lease }, relation: { query, topic } }: Running,
  batches: readonly OutputBatch[],
  { sequence, checkpoint, ends }: Committed,
): Promise<void> {
  try {
    await commitOutput(needs, batches, async (transaction, placed) => {
      await needs.cluster.fence(transaction, lease)
      const isDisplaced = placed.some(
        ({ topicId, partition, endOffset }) =>
          topicId === query.outputTopicId && endOffset > (ends[partition] ?? 0n),
      )
      if (isDisplaced) throw new IcebridgeError('unavailable', `Another has written to ${topic}.`)
      await replaceCheckpoint(transaction, query.id, sequence, checkpoint)
      await needs.connectorOffsets.write(transaction, connector, shownOffsets(checkpoint.inputs))
    })
  } catch (cause) {
    if (isKind(cause, 'fenced')) throw cause
    // Whether it took effect or not, the stored checkpoint tells the next attempt.
    throw new IcebridgeError('unavailable', `A commit failed: ${messageOf(cause)}`, { cause })
  }
}
