// Takes one batch of each input through a query's pipeline, and moves the watermark.
import type { Sandbox } from '../engine/sandbox.ts'
import type { Needs } from '../needs.ts'
import type { Pipeline } from '../operators/contract.ts'
import type { Checkpoint, OutputMark } from './checkpoint.ts'
import { readCheckpoint } from './checkpoints.ts'
import type { Feed } from './feed.ts'
import { type ChangelogView, releasable } from './release.ts'
import { noteArrivals, withReleased } from './waiting-rows.ts'
import { nextWatermark } from './watermarks.ts'

export interface Flow {
  readonly needs: Needs
  readonly sandbox: Sandbox
  readonly pipeline: Pipeline
  readonly isWindowed: boolean
  readonly stream: Feed
  readonly changelogs: readonly Feed[]
}

export interface Turn extends Pick<Checkpoint, 'watermarkMs' | 'hasWindowsDue'> {
  readonly rowsRead: number
  /** The pipeline was called, so it may have output and new state. */
  readonly hasWorked: boolean
  readonly hasBacklog: boolean
}

export async function turn(flow: Flow, last: Checkpoint, signal: AbortSignal): Promise<Turn> {
  const { sandbox, pipeline, stream, changelogs, isWindowed } = flow
  if (last.hasWindowsDue) {
    const { watermarkMs } = last
    const { hasMore } = await pipeline.advance(watermarkMs)
    return { watermarkMs, hasWindowsDue: hasMore, rowsRead: 0, hasWorked: true, hasBacklog: true }
  }

  // The stream is read first, so that what is known of the changelogs is newer than its rows.
  let hasBacklog = await fill(sandbox, stream, signal)
  let rowsRead = 0
  for (const changelog of changelogs) {
    if (await fill(sandbox, changelog, signal)) hasBacklog = true
    const count = await consume(flow, changelog, [])
    if (count === 0) continue
    await withReleased(sandbox, changelog, (table) => pipeline.absorb(changelog.relation, table))
    rowsRead += count
  }

  const count = await consume(flow, stream, changelogs.map(viewOf))
  const watermarkMs = nextWatermark(last.watermarkMs, stream.lanes, stream.relation.latenessMs)
  const step =
    count > 0
      ? await withReleased(sandbox, stream, (table) => pipeline.process(table, watermarkMs))
      : watermarkMs !== last.watermarkMs && (isWindowed || changelogs.length > 0)
        ? await pipeline.advance(watermarkMs)
        : undefined
  return {
    watermarkMs,
    hasWindowsDue: step?.hasMore ?? false,
    rowsRead: rowsRead + count,
    hasWorked: rowsRead > 0 || step !== undefined,
    hasBacklog: hasBacklog || (count > 0 && stream.lanes.some((lane) => lane.hasBacklog)),
  }
}

async function fill(sandbox: Sandbox, feed: Feed, signal: AbortSignal): Promise<boolean> {
  const { rowCount, isFull } = await feed.fill(signal)
  if (rowCount > 0) await noteArrivals(sandbox, feed)
  return isFull
}

/** Lets go of the rows that need not wait for these changelogs, and returns how many. */
async function consume(
  { needs }: Flow,
  { lanes, relation }: Feed,
  changelogs: readonly ChangelogView[],
): Promise<number> {
  const upstream: readonly OutputMark[] | undefined =
    relation.query && ((await readCheckpoint(needs, relation.query.id))?.checkpoint.outputs ?? [])
  const nowMs = Date.now()
  let total = 0
  for (const lane of lanes) {
    const count = releasable(lane.held, lane.samples, changelogs)
    lane.consume(count, nowMs, upstream?.[lane.partition])
    if (upstream === undefined) lane.judgeSilence(nowMs)
    else lane.follow(upstream[lane.partition], nowMs)
    total += count
  }
  return total
}

function viewOf({ relation, lanes }: Feed): ChangelogView {
  const readUpToMs = lanes.reduce((least, lane) => Math.min(least, lane.readUpToMs), Infinity)
  return { latenessMs: relation.latenessMs, partitions: lanes, readUpToMs }
}
