// Drops the shared table of a deleted topic that asked for it. Every step is safe to repeat.
import type { Lease } from '../../runtime/plugin.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { ObjectStore } from '../storage/service.ts'
import { metadataPrefix, tableFolder } from './files.ts'
import type { Ledger } from './ledger.ts'
import type { Catalog } from './service.ts'

export interface Dropping {
  readonly catalog: Catalog
  readonly ledger: Ledger
  readonly objects: ObjectStore
  /** Lets go of the data files, once no catalog leads to them. */
  releaseFiles(): Promise<void>
}

/** The ledger's entry goes last, since it is what says that there is work left. */
export async function dropTable(dropping: Dropping, topicId: string, lease?: Lease): Promise<void> {
  const { catalog, ledger, objects } = dropping
  const entry = await ledger.entry(topicId)
  if (entry === undefined) return
  await catalog.drop?.(entry.name, objects.url(tableFolder(topicId)), lease)
  await dropping.releaseFiles()
  const keys: string[] = []
  for await (const { key } of objects.list(metadataPrefix(topicId))) keys.push(key)
  const [failure] = keys.length > 0 ? await objects.delete(keys) : []
  if (failure !== undefined) {
    throw new IcebridgeError('unavailable', `${failure[0]} could not be deleted: ${failure[1]}`)
  }
  await ledger.forget(topicId)
}
