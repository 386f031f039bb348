// Points a restored catalog at a table's newest metadata file.
import type { Database } from '../../runtime/services.ts'
import { messageOf } from '../../schemas/errors.ts'
import { decodeMetadata, type TableMetadata } from '../../schemas/iceberg/metadata.ts'
import { readdress } from '../../schemas/iceberg/readdress.ts'
import type { ObjectStore } from '../storage/service.ts'
import { EmbeddedCatalog } from './embedded-catalog.ts'
import { numberOf } from './files.ts'
import { canFollowMoves, readdressTable } from './moved-tables.ts'
import { type Catalog, qualified, type TableName } from './service.ts'

export interface PointingServices {
  readonly database: Database
  readonly objects: ObjectStore
  readonly catalog: Catalog
  readonly onStranded: (message: string) => void
}

/**
 * Returns the metadata of a table that cannot follow its directory. The catalog then has its old
 * address and cannot load it, so it stops with an alarm, and every start tries the move again.
 */
export async function pointAtNewest(
  { database, objects, catalog, onStranded }: PointingServices,
  folder: string,
  name: TableName,
): Promise<TableMetadata | undefined> {
  if (!(catalog instanceof EmbeddedCatalog)) return undefined
  const key = await newestKey(objects, folder)
  if (key === undefined) return undefined
  const metadata = decodeMetadata(await objects.get(key))
  const { location } = metadata
  // A table that is younger than the backup was in no catalog when the others followed the move.
  if (location !== objects.url(folder) && canFollowMoves(database, objects)) {
    let hasBegun = false
    try {
      await readdressTable(objects, folder, async () => {
        hasBegun = true
      })
    } catch (error) {
      // Half of a move is sound at neither address.
      if (hasBegun) throw error
      onStranded(`the table ${qualified(name)} cannot move from ${location}. ${messageOf(error)}`)
      await catalog.advance(name, folder, readdress(objects.url(key), { folder, location }))
      return metadata
    }
  }
  await catalog.advance(name, folder, objects.url(key))
  return undefined
}

/**
 * The newest file may be one whose commit a crash cut short. It is whole all the same, since it is
 * written after all that it names.
 */
async function newestKey(objects: ObjectStore, folder: string): Promise<string | undefined> {
  let newest: { key: string; number: bigint; modifiedMs: number } | undefined
  for await (const { key, modifiedMs } of objects.list(`${folder}/metadata/`)) {
    const number = key.endsWith('.metadata.json') ? numberOf(key) : undefined
    if (number === undefined || (newest && number < newest.number)) continue
    if (newest?.number === number && modifiedMs < newest.modifiedMs) continue
    newest = { key, number, modifiedMs }
  }
  return newest?.key
}
