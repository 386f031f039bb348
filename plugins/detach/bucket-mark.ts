// Notes the detach in the bucket, so that a database restored from before it is refused.
import { DETACHED, type Installation } from '../../runtime/services.ts'
import { IcebridgeError, isKind } from '../../schemas/errors.ts'
import type { ObjectStore } from '../storage/service.ts'

const KEY = 'detached.json'
const VERSION = 1

/** Every worker passes this before it serves, so the mark precedes all that is done standalone. */
export async function checkMark(objects: ObjectStore, installation: Installation): Promise<void> {
  // In this order, a mark that another worker writes meanwhile cannot seem to be ahead.
  const mark = await objects.get(KEY).catch((error: unknown) => {
    if (!isKind(error, 'missing')) throw error
  })
  const detachedAt = await installation.pinned(DETACHED)
  if (mark === undefined && detachedAt !== undefined) {
    await objects.put(KEY, [Buffer.from(JSON.stringify({ version: VERSION, detachedAt }))])
  }
  if (mark === undefined || detachedAt !== undefined) return
  throw new IcebridgeError(
    'conflict',
    `This database is from before the detach that ${objects.url(KEY)} records, so it lacks the groups' offsets, the ACLs and the producer ids. Restore a later backup, and then run "icebridge recover".`,
  )
}
