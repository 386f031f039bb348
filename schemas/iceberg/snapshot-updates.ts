// The updates that change a table's snapshots, branches and tags.
import { IcebridgeError } from '../errors.ts'
import {
  MAIN_BRANCH,
  type Snapshot,
  type SnapshotRef,
  type StatisticsFile,
  snapshotById,
  type TableMetadata,
} from './metadata.ts'

export function addSnapshot(metadata: TableMetadata, snapshot: Snapshot): TableMetadata {
  const { 'snapshot-id': id, 'sequence-number': sequence } = snapshot
  if (snapshotById(metadata, id) !== undefined) {
    throw new IcebridgeError('conflict', `The table already has snapshot ${id}.`)
  }
  if (sequence <= metadata['last-sequence-number']) {
    throw new IcebridgeError('conflict', `The table has already used sequence number ${sequence}.`)
  }
  return {
    ...metadata,
    'last-sequence-number': sequence,
    'last-updated-ms': Math.max(metadata['last-updated-ms'], snapshot['timestamp-ms']),
    snapshots: [...metadata.snapshots, snapshot],
  }
}

/** `isNew` says that the same commit added the snapshot, which then became current at its own time. */
export function setRef(
  metadata: TableMetadata,
  name: string,
  ref: SnapshotRef,
  isNew: boolean,
): TableMetadata {
  const id = ref['snapshot-id']
  const snapshot = snapshotById(metadata, id)
  if (snapshot === undefined) {
    throw new IcebridgeError('invalid', `${name} cannot point to ${id}: there is no such snapshot.`)
  }
  if (name === MAIN_BRANCH && ref.type !== 'branch') {
    throw new IcebridgeError('invalid', `${MAIN_BRANCH} is a branch: give the tag another name.`)
  }
  const next = { ...metadata, refs: { ...metadata.refs, [name]: ref } }
  if (name !== MAIN_BRANCH || id === metadata['current-snapshot-id']) return next
  const timestampMs = isNew ? snapshot['timestamp-ms'] : metadata['last-updated-ms']
  return {
    ...next,
    'current-snapshot-id': id,
    'snapshot-log': [...next['snapshot-log'], { 'timestamp-ms': timestampMs, 'snapshot-id': id }],
  }
}

/** A snapshot has one file of each kind at most. */
export function setStatistics(
  metadata: TableMetadata,
  kind: 'statistics' | 'partition-statistics',
  { 'snapshot-id': id }: Pick<StatisticsFile, 'snapshot-id'>,
  ...files: StatisticsFile[]
): TableMetadata {
  const others = (metadata[kind] ?? []).filter((file) => file['snapshot-id'] !== id)
  return { ...metadata, [kind]: [...others, ...files] }
}

export function removeRefs(
  metadata: TableMetadata,
  isRemoved: (name: string, ref: SnapshotRef) => boolean,
): TableMetadata {
  const kept = Object.entries(metadata.refs).filter(([name, ref]) => !isRemoved(name, ref))
  const refs = Object.fromEntries(kept)
  return { ...metadata, refs, 'current-snapshot-id': refs[MAIN_BRANCH]?.['snapshot-id'] ?? -1n }
}

/**
 * Differs from Java in two ways. A snapshot with a ref is refused, since the ref came after the
 * decision to remove it. And the log keeps its older entries, as in PyIceberg, so a query for a
 * removed snapshot's time gets the one before it.
 */
export function removeSnapshots(metadata: TableMetadata, ids: readonly bigint[]): TableMetadata {
  const { statistics, 'partition-statistics': partitionStatistics } = metadata
  const removed = new Set(ids)
  for (const [name, { 'snapshot-id': id }] of Object.entries(metadata.refs)) {
    if (removed.has(id)) throw new IcebridgeError('conflict', `${name} points to snapshot ${id}.`)
  }
  const stays = (item: { readonly 'snapshot-id': bigint }): boolean =>
    !removed.has(item['snapshot-id'])
  return {
    ...metadata,
    snapshots: metadata.snapshots.filter(stays),
    'snapshot-log': metadata['snapshot-log'].filter(stays),
    ...(statistics && { statistics: statistics.filter(stays) }),
    ...(partitionStatistics && { 'partition-statistics': partitionStatistics.filter(stays) }),
  }
}
