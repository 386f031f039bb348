// Lets the embedded catalog's tables follow a data directory that was moved, copied or restored to
// another path. Iceberg's addresses are absolute, so their metadata files are written anew.
import { rm } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { Logger } from 'pino'
import type { Database } from '../../runtime/services.ts'
import { messageOf } from '../../schemas/errors.ts'
import {
  readdress,
  readdressList,
  readdressManifest,
  readdressMetadata,
} from '../../schemas/iceberg/readdress.ts'
import type { ObjectStore, StoredObject } from '../storage/service.ts'
import { typed } from './store.ts'

const FOLDER_OF_POINTER = /\/((?:tables|copies)\/[^/]+)\/metadata\/[^/]+$/
/** A pointer's root while the files change. No store lies there, so any later start begins again. */
const UNDER_WAY = 'moving:'

/** Only a worker that is alone may do it: in a cluster, each might see the directory elsewhere. */
export function canFollowMoves(database: Database, objects: ObjectStore): boolean {
  return database.dialect === 'sqlite' && objects.url('').startsWith('file:')
}

/** A table that cannot follow stops with an alarm, and holds up neither its log nor another table. */
export async function followMove(
  database: Database,
  objects: ObjectStore,
  log: Logger,
): Promise<void> {
  if (!canFollowMoves(database, objects)) return
  const sql = typed(database.sql)
  for (const row of await sql.selectFrom('iceberg_catalog').selectAll().execute()) {
    const { namespace, name, metadata_location: pointer } = row
    const folder = FOLDER_OF_POINTER.exec(pointer)?.[1]
    if (folder === undefined || objects.keyOf(pointer) !== undefined) continue
    const pointInto = (location: string): Promise<unknown> =>
      sql
        .updateTable('iceberg_catalog')
        .set({ metadata_location: readdress(pointer, { folder, location }) })
        .where((where) => where.and({ namespace, name }))
        .execute()
    const table = `${namespace}.${name}`
    try {
      await readdressTable(objects, folder, () => pointInto(`${UNDER_WAY}/${folder}`))
      await pointInto(objects.url(folder))
      log.info(`The table ${table} has moved to ${objects.url(folder)}`)
    } catch (error) {
      log.warn(`The table ${table} cannot move. ${messageOf(error)}`)
    }
  }
}

/** Changes nothing unless every file can be changed, and calls `begin` before the first. */
export async function readdressTable(
  objects: ObjectStore,
  folder: string,
  begin?: () => Promise<unknown>,
): Promise<void> {
  const files: StoredObject[] = []
  for await (const file of objects.list(`${folder}/metadata/`)) files.push(file)
  // A recovery tells two metadata files of one version apart by their age.
  const keys = files.sort((left, right) => left.modifiedMs - right.modifiedMs).map(({ key }) => key)
  const isList = (key: string): boolean => /snap-[^/]*\.avro$/.test(key)
  const move = { folder, location: objects.url(folder) }

  async function* readdressed(): AsyncIterable<[key: string, bytes: Buffer]> {
    const sizes = new Map<string, number>()
    for (const key of keys.filter((key) => key.endsWith('.avro') && !isList(key))) {
      const bytes = readdressManifest(await objects.get(key), move)
      sizes.set(objects.url(key), bytes.length)
      yield [key, bytes]
    }
    for (const key of keys.filter(isList)) {
      yield [key, readdressList(await objects.get(key), move, sizes)]
    }
    for (const key of keys.filter((key) => key.endsWith('.metadata.json'))) {
      yield [key, readdressMetadata(await objects.get(key), move)]
    }
  }

  for await (const _ of readdressed());
  await begin?.()
  for await (const [key, bytes] of readdressed()) {
    await removeChecksum(objects.url(key))
    await objects.put(key, [bytes])
  }
}

/** Hadoop keeps `.NAME.crc` beside a file that it wrote, and refuses the file once they differ. */
function removeChecksum(url: string): Promise<void> {
  // No key begins with a dot, so the store cannot do this.
  const path = url.slice('file://'.length)
  return rm(join(dirname(path), `.${basename(path)}.crc`), { force: true })
}
