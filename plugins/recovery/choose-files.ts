// Chooses, among all of a topic's Parquet files, whole ones that hold each record once. No I/O.
//
// Every file tells the truth about its offsets, even one that was never committed. But a merged
// file may lie beside its parts, and the file of a job that lost a race beside the winner's.
import type { ReclaimedTable } from '../iceberg/service.ts'
import type { FoundFile } from '../offset-map/service.ts'
import { admitted, type Listing } from './cleaned-files.ts'
import { byFirstOffset, byPartition, Coverage, type Range } from './ranges.ts'

export type Candidate = Omit<FoundFile, 'standing'>
export type TableView = Pick<ReclaimedTable, 'currentKeys' | 'heldKeys' | 'sourceOffsets'>

export interface Choice {
  /** In the order of the log, followed by the files that only old snapshots have. */
  readonly files: readonly FoundFile[]
  /** Files that cannot be taken whole. What they hold beyond `files` has to be copied. */
  readonly partial: readonly Candidate[]
}

export const NO_TABLE: TableView = {
  currentKeys: new Set(),
  heldKeys: new Set(),
  sourceOffsets: new Map(),
}

/** `listing` is for a topic whose keys may have been compacted. */
export function chooseFiles(
  candidates: readonly Candidate[],
  table: TableView,
  listing?: Listing,
): Choice {
  const isCurrent = ({ file }: Candidate): boolean => table.currentKeys.has(file.key)
  const tableEnd = (partition: number): bigint => table.sourceOffsets.get(partition) ?? 0n
  const isNew = (span: Range): boolean => span.endOffset > tableEnd(span.partition)

  let chosen = candidates.filter(isCurrent)
  const taken = coverageOf(chosen)
  const others = candidates.filter((found) => !isCurrent(found) && found.file.rowCount > 0)
  const usable = listing ? admitted(others, table, listing) : others.toSorted(largestFirst)
  for (const found of usable) {
    const repeatsTable = found.spans.some((span) => span.firstOffset < tableEnd(span.partition))
    if (repeatsTable && found.spans.some(isNew)) continue
    if (found.spans.some((span) => taken.overlaps(span))) continue
    chosen.push(found)
    for (const span of found.spans) taken.add(span)
  }

  // Copies go to the WAL, which follows all files, so no file may lie beyond a record to be copied.
  for (;;) {
    const covered = coverageOf(chosen)
    const leftOut = ({ partition, firstOffset, endOffset }: Range): bigint[] =>
      [firstOffset, endOffset - 1n].filter(
        (offset) => offset >= tableEnd(partition) && !covered.has(partition, offset),
      )
    const partial = usable.filter(({ spans }) => spans.some((span) => leftOut(span).length > 0))
    const floors = new Map<number, bigint>()
    for (const span of partial.flatMap(({ spans }) => spans)) {
      const [offset] = leftOut(span)
      if (offset === undefined || (floors.get(span.partition) ?? offset) < offset) continue
      floors.set(span.partition, offset)
    }
    const isBelowFloor = ({ partition, endOffset }: Range): boolean =>
      endOffset <= (floors.get(partition) ?? endOffset)
    const kept = chosen.filter((found) => isCurrent(found) || found.spans.every(isBelowFloor))
    if (kept.length < chosen.length) {
      chosen = kept
      continue
    }

    const standingOf = (found: Candidate): FoundFile['standing'] => {
      if (isCurrent(found)) return 'current'
      if (table.heldKeys.has(found.file.key)) return 'held'
      return found.spans.some(isNew) ? 'pending' : 'expired'
    }
    const inLog = new Set(chosen)
    const onlyHeld = others.filter((found) => !inLog.has(found) && standingOf(found) === 'held')
    const files = [...inLogOrder(chosen), ...onlyHeld.map((found) => ({ ...found, spans: [] }))]
    return { files: files.map((found) => ({ ...found, standing: standingOf(found) })), partial }
  }
}

function coverageOf(files: readonly Candidate[]): Coverage {
  return new Coverage(files.flatMap(({ spans }) => spans))
}

function largestFirst(left: Candidate, right: Candidate): number {
  return right.file.rowCount - left.file.rowCount || right.storedMs - left.storedMs
}

/** Each file after all those that have earlier offsets of one of its partitions. */
function inLogOrder(files: readonly Candidate[]): Candidate[] {
  type Node = { found: Candidate; waitsFor: number; followers: Node[] }
  const nodes = files
    .toSorted((left, right) => left.storedMs - right.storedMs)
    .map((found): Node => ({ found, waitsFor: 0, followers: [] }))
  const spans = nodes.flatMap((node) => node.found.spans.map((span) => ({ ...span, node })))
  for (const ofPartition of byPartition(spans).values()) {
    for (const [index, { node }] of ofPartition.sort(byFirstOffset).entries()) {
      const before = ofPartition[index - 1]?.node
      if (before === undefined || before === node) continue
      before.followers.push(node)
      node.waitsFor++
    }
  }
  const ready = nodes.filter(({ waitsFor }) => waitsFor === 0)
  for (const { followers } of ready) {
    for (const follower of followers) {
      if (--follower.waitsFor === 0) ready.push(follower)
    }
  }
  if (ready.length < nodes.length) throw new Error("A topic's files are in no consistent order.")
  return ready.map(({ found }) => found)
}
