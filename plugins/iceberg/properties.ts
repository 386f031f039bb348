// What a table's properties say about its owner and its progress.
import { IcebridgeError } from '../../schemas/errors.ts'
import { parseJson, stringifyJson } from '../../schemas/iceberg/json.ts'
import {
  currentSnapshot,
  type Properties,
  type Snapshot,
  type TableMetadata,
} from '../../schemas/iceberg/metadata.ts'
import { DELETE_AFTER_COMMIT, PREVIOUS_VERSIONS_MAX } from '../../schemas/iceberg/updates.ts'
import type { Change } from '../offset-map/service.ts'
import type { Topic } from '../topics/service.ts'
import type { TableProgress } from './service.ts'

export const VERSION = 'icebridge.properties-version'
export const INSTALLATION_ID = 'icebridge.installation-id'
/** Absent on a shared table. */
export const MODE = 'icebridge.mode'
export const TOPIC_ID = 'icebridge.topic-id'
const CHANGE_SEQUENCE = 'icebridge.change-sequence'
export const SOURCE_OFFSETS = 'icebridge.source-offsets'
/** The last snapshot that we wrote, by which another writer's is noticed. */
export const SNAPSHOT_ID = 'icebridge.snapshot-id'
/** The version of the topic's columns that the current schema is. */
export const COLUMNS_VERSION = 'icebridge.columns-version'
/** The metadata file by which the last expiry was decided. */
export const EXPIRED_FROM = 'icebridge.expired-from'
/** In the summary of each snapshot of ours. One that was put back for a tag has a newer number. */
export const ORIGINAL_SEQUENCE = 'icebridge.sequence-number'

const KEPT_METADATA_FILES = 20

export function initialProperties(topic: Topic, installationId: string): Properties {
  return {
    // The data files are also the log, so Iceberg's own tools must never delete one.
    'gc.enabled': 'false',
    [DELETE_AFTER_COMMIT]: 'true',
    [PREVIOUS_VERSIONS_MAX]: String(KEPT_METADATA_FILES),
    [VERSION]: '1',
    [INSTALLATION_ID]: installationId,
    [TOPIC_ID]: topic.id,
    'icebridge.topic': topic.name,
    [CHANGE_SEQUENCE]: '0',
    [SOURCE_OFFSETS]: '{}',
    [SNAPSHOT_ID]: '-1',
  }
}

/** An installation serves one Kafka cluster, so the two ids name one topic anywhere. */
export function belongsTo(
  metadata: TableMetadata,
  topicId: string,
  installation: string,
  mode: 'shared' | 'copy' = 'shared',
): boolean {
  const { properties } = metadata
  if ((properties[MODE] ?? 'shared') !== mode) return false
  return properties[TOPIC_ID] === topicId && properties[INSTALLATION_ID] === installation
}

export function isOurSnapshotCurrent(metadata: TableMetadata): boolean {
  return metadata.properties[SNAPSHOT_ID] === String(metadata['current-snapshot-id'])
}

/** Absent for another writer's snapshot. */
export function originalSequence(snapshot: Snapshot): bigint | undefined {
  const text = snapshot.summary?.[ORIGINAL_SEQUENCE]
  return text === undefined ? undefined : BigInt(text)
}

export function progressOf(metadata: TableMetadata): TableProgress {
  const { properties } = metadata
  const [sequence, offsets] = [properties[CHANGE_SEQUENCE], properties[SOURCE_OFFSETS]]
  if (properties[VERSION] !== '1' || sequence === undefined || offsets === undefined) {
    throw new IcebridgeError(
      'corrupt',
      "The table's icebridge.* properties were changed, or are from a newer Icebridge. Restore them, or upgrade.",
    )
  }
  const snapshot = currentSnapshot(metadata)
  return {
    tableUuid: metadata['table-uuid'],
    sequence: BigInt(sequence),
    sourceOffsets: decodeOffsets(offsets),
    rowCount: BigInt(snapshot?.summary['total-records'] ?? 0),
    committedMs: snapshot?.['timestamp-ms'],
  }
}

/** The properties to set in the commit that applies `changes` as this snapshot. */
export function propertiesAfter(
  before: TableProgress,
  changes: readonly Change[],
  snapshotId: bigint,
): Properties {
  const offsets = [before, ...changes].flatMap(({ sourceOffsets }) => [...sourceOffsets])
  return {
    [CHANGE_SEQUENCE]: String(changes.at(-1)?.sequence ?? before.sequence),
    [SOURCE_OFFSETS]: encodeOffsets(new Map(offsets)),
    [SNAPSHOT_ID]: String(snapshotId),
    [PREVIOUS_VERSIONS_MAX]: String(KEPT_METADATA_FILES),
  }
}

export function encodeOffsets(offsets: ReadonlyMap<number, bigint>): string {
  return stringifyJson(Object.fromEntries(offsets))
}

export function decodeOffsets(text: string): Map<number, bigint> {
  const entries = Object.entries(parseJson(text) as Record<string, number | bigint>)
  return new Map(entries.map(([partition, offset]) => [Number(partition), BigInt(offset)]))
}
