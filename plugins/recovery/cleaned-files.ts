// Which of a compacted topic's files a recovery may take, and in which order. No I/O.
//
// A file that key compaction has replaced, perhaps by none, may hold a value whose tombstone is gone
// from the files after it. So the log must be made of files that were in it at one and the same time.
import type { Candidate, TableView } from './choose-files.ts'
import type { TopicState } from './entry.ts'

/** The log at the time of the journal's newest entry. */
export interface Listing {
  readonly keys: ReadonlySet<string>
  /** By partition. */
  readonly compactedTo: readonly bigint[]
  /** Whether the table's retention can take a file that the log keeps. */
  readonly tableExpires: boolean
}

export function listingOf({ topic, outlines, fileKeys }: TopicState): Listing | undefined {
  if (fileKeys === undefined) return undefined
  return {
    keys: new Set(fileKeys),
    compactedTo: outlines.map(({ compactedTo }) => compactedTo),
    tableExpires: Number(topic.settings['iceberg.retention.ms'] ?? -1) >= 0,
  }
}

/** `others` are not in the table's current snapshot. The best come first. */
export function admitted(
  others: readonly Candidate[],
  table: TableView,
  { keys, compactedTo, tableExpires }: Listing,
): Candidate[] {
  const isListed = ({ file }: Candidate): boolean => keys.has(file.key)
  const isBeyond = (
    { spans }: Candidate,
    end: (partition: number) => bigint | undefined,
  ): boolean => spans.every(({ partition, firstOffset }) => firstOffset >= (end(partition) ?? 0n))
  // The oldest file of a range came straight from the WAL, and has all its tombstones.
  const oldestFirst = others.toSorted(
    (left, right) => left.storedMs - right.storedMs || right.file.rowCount - left.file.rowCount,
  )
  if (table.sourceOffsets.size === 0) {
    const later = (found: Candidate): boolean => isBeyond(found, (at) => compactedTo[at])
    return [...others.filter(isListed), ...oldestFirst.filter((it) => !isListed(it) && later(it))]
  }
  // A shared table sets the time, and no file is deleted that it has yet to get.
  return oldestFirst.filter((found) =>
    isBeyond(found, (at) => table.sourceOffsets.get(at))
      ? !table.heldKeys.has(found.file.key)
      : tableExpires && isListed(found),
  )
}
