// Copies records that cannot be compacted, for a failure or behind an open transaction, into WAL
// objects of their own, so that they do not keep alive the objects shared with other topics.
import { randomUUID } from 'node:crypto'
import type { Scope } from '../../runtime/plugin.ts'
import { repeat } from '../../runtime/waiting.ts'
import { encodeWalObject } from '../../schemas/wal/object.ts'
import type { Backlog } from '../offset-map/service.ts'
import type { ObjectStore } from '../storage/service.ts'
import { readIntact } from './damaged-wal.ts'
import type { Base, Compaction } from './needs.ts'
import { roundMsOf } from './retention.ts'

/** A fetch loads a whole WAL object, so a copy is no larger than a usual flush. */
const MAX_OBJECT_BYTES = 8 * 2 ** 20
/** Then the next topic has its turn. */
const MAX_OBJECTS_PER_TURN = 256
/** A failure that passes sooner is not worth a copy. */
const OVERDUE_INTERVALS = 3

type Services = Pick<Base, 'offsets' | 'log'> & { readonly wal: Pick<ObjectStore, 'put'> }

/** Copies out the oldest extents that have no copy yet. Returns how many bytes it got past. */
export async function rescueOldest(
  { offsets, log, wal }: Services,
  topicId: string,
  heldSinceMs?: number,
): Promise<number> {
  const extents = await offsets.unrescuedExtents(topicId, MAX_OBJECT_BYTES, heldSinceMs)
  if (extents.length === 0) return 0
  const intact = await readIntact(log, extents)
  // These batches have their offsets in place, as a mirror's do.
  const sections = [...intact].map(
    ([{ partition }, batches]) =>
      ({ topicId, partition, kind: 'mirrored', chunks: [batches] }) as const,
  )
  const { chunks, positions, sizeBytes } = encodeWalObject(sections, Date.now())
  const key = `wal/rescued-${randomUUID()}`
  if (intact.size > 0) await wal.put(key, chunks)
  const copies = [...intact.keys()].map((extent, index) => ({
    extent,
    position: positions[index] as number,
  }))
  const unreadable = extents.filter((extent) => !intact.has(extent))
  if (await offsets.relocate({ topicId, key, sizeBytes, copies, unreadable })) {
    return extents.reduce((sum, { logBytes }) => sum + logBytes, 0)
  }
  await offsets.abandon([key])
  return 0
}

export function rescue(scope: Scope, { topics, offsets, log, storage, config }: Compaction): void {
  async function rescueIfStuck(backlog: Backlog, cutoffMs: number): Promise<void> {
    const { topicId, stableBytes, walBytes } = backlog
    const isFailing = (await topics.alarms(topicId)).some(({ name }) => name === 'compaction')
    // Copying would only slow down a topic that is merely behind.
    if (!isFailing && stableBytes === walBytes) return
    const heldSinceMs = isFailing ? undefined : cutoffMs
    for (let count = 0; count < MAX_OBJECTS_PER_TURN && !scope.signal.aborted; count++) {
      const movedBytes = await rescueOldest(
        { offsets, log, wal: storage.wal },
        topicId,
        heldSinceMs,
      )
      // What arrives meanwhile waits for the next round, or a busy topic would get tiny objects.
      if (movedBytes < MAX_OBJECT_BYTES / 4) return
    }
  }

  repeat(scope, 'rescuing records', roundMsOf(config), async () => {
    const cutoffMs = Date.now() - OVERDUE_INTERVALS * config['compactor.interval.ms']
    for (const backlog of await offsets.backlog()) {
      if (backlog.oldestCommitMs > cutoffMs) continue
      await rescueIfStuck(backlog, cutoffMs).catch((error) =>
        scope.log.warn(
          { err: error, topicId: backlog.topicId },
          'records could not be copied out of shared objects',
        ),
      )
    }
  })
}
