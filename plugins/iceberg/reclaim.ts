// Brings a restored database up to a table that has moved on, and says which files the table has.
import type { Installation } from '../../runtime/services.ts'
import { DELETED, decodeManifest } from '../../schemas/iceberg/manifest.ts'
import { decodeManifestList } from '../../schemas/iceberg/manifest-list.ts'
import type { TableMetadata } from '../../schemas/iceberg/metadata.ts'
import { readdress } from '../../schemas/iceberg/readdress.ts'
import type { ObjectStore } from '../storage/service.ts'
import { isErased, type Topic } from '../topics/service.ts'
import { checkContinuity, tampered } from './commit-plan.ts'
import { copyFolder } from './copy/needs.ts'
import { LAST_TOPIC_FIELD } from './copy/properties.ts'
import { dropTable } from './drop.ts'
import { metadataKey, tableFolder } from './files.ts'
import type { Ledger } from './ledger.ts'
import { type PointingServices, pointAtNewest } from './newest-metadata.ts'
import { belongsTo, originalSequence, progressOf } from './properties.ts'
import type { ReclaimedTable } from './service.ts'
import { isCopied, losesTable } from './settings.ts'
import { typed } from './store.ts'

const PAGE = 1000

export interface ReclaimServices extends PointingServices {
  readonly installation: Pick<Installation, 'id'>
  readonly ledger: Ledger
}

/** The sequence numbers of the snapshots that have a file: from `added` up to `removed`. */
type Stays = Map<string, { added: bigint; removed: bigint; isCurrent: boolean }>

export async function reclaim(
  services: ReclaimServices,
  topic: Topic,
): Promise<ReclaimedTable | undefined> {
  const { database, installation, objects, catalog, ledger } = services
  if (isCopied(topic)) await reclaimCopy(services, topic)
  if (losesTable(topic, catalog)) {
    // The log is rebuilt next, with no file in a table.
    await dropTable({ ...services, releaseFiles: async () => undefined }, topic.id)
  }
  const entry = await ledger.entry(topic.id)
  if (isErased(topic)) await ledger.release(topic.id)
  const name = entry?.name ?? (isCopied(topic) ? undefined : ledger.wantedName(topic))
  if (name === undefined) return undefined
  const folder = tableFolder(topic.id)
  const stranded = await pointAtNewest(services, folder, name)
  const metadata = stranded ?? (await catalog.load(name))?.metadata
  const recorded = entry?.progress
  if (metadata === undefined || !belongsTo(metadata, topic.id, installation.id)) {
    if (recorded === undefined || topic.deleted || isCopied(topic)) return undefined
    throw tampered(`of ${topic.name} is gone from the catalog`)
  }
  checkContinuity(metadata, recorded)

  const move = { folder, location: objects.url(folder) }
  const keyOf = (url: string): string => objects.keyOf(stranded ? readdress(url, move) : url) ?? url
  const stays = await readStays(objects, topic.id, metadata, keyOf)
  const progress = progressOf(metadata)
  const held = [...stays].filter(([, { isCurrent }]) => !isCurrent)
  const rows = held.map(([key, { added, removed }]) => ({
    topic_id: topic.id,
    object_key: key,
    change_sequence: progress.sequence,
    added_sequence: added,
    removed_sequence: removed,
  }))
  await database.transaction(async (transaction) => {
    const sql = typed(transaction)
    await sql.deleteFrom('iceberg_held_files').where('topic_id', '=', topic.id).execute()
    for (let start = 0; start < rows.length; start += PAGE) {
      const page = rows.slice(start, start + PAGE)
      await sql.insertInto('iceberg_held_files').values(page).execute()
    }
  })
  const current = [...stays].filter(([, { isCurrent }]) => isCurrent)
  const keysOf = (entries: typeof held): Set<string> => new Set(entries.map(([key]) => key))
  return { ...progress, currentKeys: keysOf(current), heldKeys: keysOf(held) }
}

/** A copy table has none of the log's files. Its committer passes over the changes that it has. */
async function reclaimCopy(services: ReclaimServices, topic: Topic): Promise<void> {
  const { catalog, ledger, installation } = services
  const name = (await ledger.copyEntry(topic.id))?.name ?? ledger.wantedName(topic)
  if (name === undefined) return
  const stranded = await pointAtNewest(services, copyFolder(topic.id), name)
  const metadata = stranded ?? (await catalog.load(name))?.metadata
  // An adoption changes the topic, so the journal knows of it. It may not know of a creation.
  const wasCreated = metadata !== undefined && LAST_TOPIC_FIELD in metadata.properties
  if (wasCreated && belongsTo(metadata, topic.id, installation.id, 'copy')) {
    await ledger.copies.claim({ topicId: topic.id, name, metadata })
  }
}

async function readStays(
  objects: ObjectStore,
  topicId: string,
  metadata: TableMetadata,
  keyOf: (url: string) => string,
): Promise<Stays> {
  const read = (url: string): Promise<Buffer> => objects.get(metadataKey(topicId, url))
  const keysByManifest = new Map<string, string[]>()
  const stays: Stays = new Map()
  for (const snapshot of metadata.snapshots) {
    const sequence = originalSequence(snapshot) ?? snapshot['sequence-number']
    const isCurrent = snapshot['snapshot-id'] === metadata['current-snapshot-id']
    for (const manifest of decodeManifestList(await read(snapshot['manifest-list']))) {
      const keys =
        keysByManifest.get(manifest.manifest_path) ??
        decodeManifest(await read(manifest.manifest_path), manifest)
          .filter(({ status }) => status !== DELETED)
          .map(({ data_file: { file_path: url } }) => keyOf(url))
      keysByManifest.set(manifest.manifest_path, keys)
      for (const key of keys) {
        const stay = stays.get(key) ?? { added: sequence, removed: sequence, isCurrent }
        if (sequence < stay.added) stay.added = sequence
        if (sequence >= stay.removed) stay.removed = sequence + 1n
        stay.isCurrent ||= isCurrent
        stays.set(key, stay)
      }
    }
  }
  return stays
}
