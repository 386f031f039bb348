// One job: turns the committed records in a topic's oldest WAL extents into one Parquet file.
import type { Extent, WalExtent } from '../offset-map/service.ts'
import type { WrittenFile } from '../parquet/service.ts'
import type { Topic } from '../topics/service.ts'
import { abandonsOpenTransactions, committedOnly } from './committed.ts'
import { blockedBy, isDamage, raiseLoss, readIntact, triage } from './damaged-wal.ts'
import { CHANGES_CHANNEL, type Compaction } from './needs.ts'

/** Decompressed, a job's records take at most this many times `compactor.job.bytes`. */
const MAX_EXPANSION = 2

/** Returns how much WAL the topic's next job should read, so that little is read only to be left. */
export async function compact(
  services: Compaction,
  topic: Topic,
  walBytes = services.config['compactor.job.bytes'],
): Promise<number> {
  const { offsets, log, config } = services
  const extents = await offsets.walExtents(topic.id, walBytes, abandonsOpenTransactions(topic))
  if (extents.length === 0) return walBytes
  let contents: readonly Buffer[]
  try {
    contents = await log.readExtents(extents)
  } catch (error) {
    if (!isDamage(error)) throw error
    await compactAroundDamage(services, topic, extents, error)
    return walBytes
  }
  const taken = await writeFirst(services, topic, extents, contents)
  if (taken === undefined) return walBytes
  if (taken.length < extents.length) return taken.reduce((sum, { logBytes }) => sum + logBytes, 0)
  return Math.min(config['compactor.job.bytes'], walBytes * 2)
}

/** Returns the extents that had room in the file, or nothing if the job was overtaken. */
async function writeFirst(
  services: Compaction,
  topic: Topic,
  extents: readonly WalExtent[],
  contents: readonly Buffer[],
): Promise<WalExtent[] | undefined> {
  const { offsets, parquet, config } = services
  const read = await committedOnly(offsets, topic, extents, contents)
  if (read === undefined) return undefined
  const input = await parquet.fitting(read, config['compactor.job.bytes'] * MAX_EXPANSION)
  const taken = extents.slice(0, input.length)
  await publishFile(services, topic, taken, await parquet.write(topic, input))
  return taken
}

/** Throws for as long as the log itself has records that cannot be read. */
async function compactAroundDamage(
  services: Compaction,
  topic: Topic,
  extents: readonly WalExtent[],
  cause: unknown,
): Promise<void> {
  const { offsets, log, topics } = services
  // With each object's extents side by side, the search for the damage reads little twice.
  const byObject = extents.toSorted((left, right) => left.objectKey.localeCompare(right.objectKey))
  const intact = await readIntact(log, byObject)
  const { discarded, compacted, blocking } = triage(extents, intact, await offsets.bounds(topic.id))
  if (discarded.length > 0 && (await offsets.discardWal(topic.id, discarded))) {
    await raiseLoss(topics, topic.id, discarded)
  }
  const contents = compacted.map((extent) => intact.get(extent) as Buffer)
  if (compacted.length > 0) await writeFirst(services, topic, compacted, contents)
  if (blocking.length > 0) throw blockedBy(blocking, cause)
}

/** Puts a file in the place of these extents, or gives it up if another job got there first. */
export async function publishFile(
  { offsets, database }: Compaction,
  topic: Topic,
  replaced: readonly Extent[],
  { file, spans, faults }: WrittenFile,
): Promise<void> {
  const swapped = await offsets.swap(topic.id, replaced, file, spans, faults)
  if (swapped) database.notify(CHANGES_CHANNEL, topic.id)
  else await offsets.abandon([file.key])
}
