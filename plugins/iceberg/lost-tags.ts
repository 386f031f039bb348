// Puts back a tag that arrived between an expiry's load and its commit. No REST requirement can
// assert that a snapshot has no tag, and Java's catalogs drop a removed snapshot's tags with it.
import { isKind } from '../../schemas/errors.ts'
import {
  decodeMetadata,
  refByName,
  snapshotById,
  type TableMetadata,
} from '../../schemas/iceberg/metadata.ts'
import type { Requirement } from '../../schemas/iceberg/requirements.ts'
import type { Update } from '../../schemas/iceberg/updates.ts'
import type { ObjectStore } from '../storage/service.ts'
import { unchanged } from './commit-plan.ts'
import { metadataKey } from './files.ts'
import { EXPIRED_FROM, originalSequence } from './properties.ts'
import type { Commit } from './service.ts'

/** Goes back through the metadata log to the table that the last expiry was really applied to. */
export async function lostTagsCommit(
  objects: ObjectStore,
  topicId: string,
  metadata: TableMetadata,
  nowMs: number,
): Promise<Commit | undefined> {
  const loaded: string | undefined = metadata.properties[EXPIRED_FROM]
  if (loaded === undefined) return undefined
  let after = metadata
  for (const { 'metadata-file': url } of metadata['metadata-log'].toReversed()) {
    const key = metadataKey(topicId, url)
    if (key === metadataKey(topicId, loaded)) return undefined
    const before = await readIfKept(objects, key)
    if (before === undefined) return undefined
    if (before.properties[EXPIRED_FROM] !== loaded) return restore(before, after, metadata, nowMs)
    after = before
  }
  return undefined
}

async function readIfKept(objects: ObjectStore, key: string): Promise<TableMetadata | undefined> {
  try {
    return decodeMetadata(await objects.get(key))
  } catch (error) {
    if (isKind(error, 'missing')) return undefined
    throw error
  }
}

/** A snapshot returns with its id and files, and a new number and time, as catalogs demand. */
function restore(
  before: TableMetadata,
  after: TableMetadata,
  current: TableMetadata,
  nowMs: number,
): Commit | undefined {
  const requirements: Requirement[] = unchanged(current)
  const updates: Update[] = []
  const restored = new Set<bigint>()
  for (const [name, ref] of Object.entries(before.refs)) {
    const id = ref['snapshot-id']
    const snapshot = snapshotById(before, id)
    if (snapshot === undefined || originalSequence(snapshot) === undefined) continue
    if (snapshotById(after, id) || snapshotById(current, id) || refByName(current, name)) continue
    if (!restored.has(id)) {
      const sequence = current['last-sequence-number'] + BigInt(restored.add(id).size)
      const again = { ...snapshot, 'sequence-number': sequence, 'timestamp-ms': nowMs }
      updates.push({ action: 'add-snapshot', snapshot: again })
    }
    requirements.push({ type: 'assert-ref-snapshot-id', ref: name, 'snapshot-id': null })
    updates.push({ ...ref, action: 'set-snapshot-ref', 'ref-name': name })
  }
  if (updates.length === 0) return undefined
  updates.push({ action: 'remove-properties', removals: [EXPIRED_FROM] })
  return { requirements, updates }
}
