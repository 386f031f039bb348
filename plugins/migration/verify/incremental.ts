// One scheduled run: compares a topic's log and table from its cursor on.
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Topic } from '../../topics/service.ts'
import type { Survey } from './holdings.ts'
import { type Cursor, hasReached, windowsOf } from './increment.ts'
import type { Pass } from './pass.ts'
import type { VerifyServices } from './reading.ts'
import type { Report } from './report.ts'
import { verify, type Watch } from './verification.ts'

export interface Increment {
  readonly report: Report
  readonly recordsRead: number
  /** Where the cursor stands if the report has no difference. */
  readonly reached: Pick<Cursor, 'offsets' | 'sequence'>
}

/** A difference counts only if a second look, at a new snapshot and all files that may matter, agrees. */
export async function verifyIncrement(
  services: VerifyServices,
  topic: Topic,
  cursor: Cursor,
  signal: AbortSignal,
): Promise<Increment> {
  const first = await look(services, topic, cursor, signal)
  return first.report.differs ? look(services, topic, { ...cursor, sequence: 0 }, signal) : first
}

async function look(
  { kafka: _, ...services }: VerifyServices,
  topic: Topic,
  cursor: Cursor,
  signal: AbortSignal,
): Promise<Increment> {
  let reached: Increment['reached'] = { offsets: cursor.offsets, sequence: cursor.sequence }
  let firstPass: Pass | undefined

  function narrow(found: Survey): Survey {
    const { table, tableSide, notes } = found
    if (!table || !tableSide) throw new IcebridgeError('conflict', notes.join(' '))
    const windows = windowsOf(cursor, found.log, table.ranges)
    const offsets = windows.map(({ to }) => to)
    const ends = services.sources.sourceOf(found.topic, tableSide.metadata)?.offsets
    const isThrough = ends !== undefined && hasReached(offsets, ends)
    reached = { offsets, sequence: isThrough ? tableSide.newestSequence() : cursor.sequence }
    tableSide.keepFilesFor(windows, cursor.sequence)
    // Live rows, and rows below the log's start, can only be judged from the whole table.
    const { upserted: _, ...compared } = table
    return { ...found, log: windows, table: { ...compared, isUnbroken: false } }
  }

  const watch: Watch = (pass) => {
    firstPass ??= pass
  }
  const report = await verify(services, topic, watch, signal, narrow)
  return { report, reached, recordsRead: firstPass?.recordsRead ?? 0 }
}
