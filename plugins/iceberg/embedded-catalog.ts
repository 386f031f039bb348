// The embedded catalog: a row in SQL points to each table's current metadata file.
import { randomUUID } from 'node:crypto'
import type { Lease } from '../../runtime/plugin.ts'
import type { Cluster, Database } from '../../runtime/services.ts'
import { IcebridgeError, isKind, messageOf } from '../../schemas/errors.ts'
import { type NewTable, newMetadata } from '../../schemas/iceberg/metadata.ts'
import { unmetRequirement } from '../../schemas/iceberg/requirements.ts'
import { applyUpdates, succeed } from '../../schemas/iceberg/updates.ts'
import { MetadataFiles } from './catalogs/metadata-files.ts'
import { numberOf, type TableFiles } from './files.ts'
import {
  type Catalog,
  type Commit,
  type CommitOutcome,
  type LoadedTable,
  qualified,
  type TableName,
} from './service.ts'
import { typed } from './store.ts'

/** How often a commit that lost a race is checked against the winner's table and tried again. */
const MAX_ATTEMPTS = 10

export class EmbeddedCatalog implements Catalog {
  readonly confinesFiles = true
  readonly #database: Database
  readonly #cluster: Pick<Cluster, 'fence'>
  readonly #files: MetadataFiles

  constructor(database: Database, cluster: Pick<Cluster, 'fence'>, files: TableFiles) {
    this.#database = database
    this.#cluster = cluster
    this.#files = new MetadataFiles(files)
  }

  async list(): Promise<TableName[]> {
    const rows = await typed(this.#database.sql)
      .selectFrom('iceberg_catalog')
      .select(['namespace', 'name'])
      .orderBy('namespace')
      .orderBy('name')
      .execute()
    return rows.map(({ namespace, name }) => ({ namespace: namespace.split('.'), name }))
  }

  load(name: TableName): Promise<LoadedTable | undefined> {
    return this.#files.current(name, () => this.#pointer(name))
  }

  async create(name: TableName, table: NewTable): Promise<LoadedTable> {
    const created = await this.#files.write(newMetadata(table, randomUUID(), Date.now()))
    const inserted = await typed(this.#database.sql)
      .insertInto('iceberg_catalog')
      .values({ ...rowKey(name), metadata_location: created.metadataLocation })
      .onConflict((conflict) => conflict.doNothing())
      .returning('name')
      .executeTakeFirst()
    if (inserted !== undefined) return created
    await this.#files.discard([created.metadataLocation])
    throw new IcebridgeError('conflict', `The table ${qualified(name)} already exists.`)
  }

  async commit(name: TableName, commit: Commit, lease?: Lease): Promise<CommitOutcome> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const base = await this.load(name)
      if (base === undefined) {
        throw new IcebridgeError('missing', `The table ${qualified(name)} does not exist.`)
      }
      const outcome = await this.#commitOn(base, name, commit, lease)
      if (outcome !== undefined) return outcome
    }
    return { outcome: 'refused', reason: 'Other commits kept coming first.' }
  }

  async drop(name: TableName, location: string, lease?: Lease): Promise<void> {
    const pointer = await this.#pointer(name)
    if (!pointer?.startsWith(`${location}/`)) return
    const dropped = await this.#database.transaction(async (transaction) => {
      if (lease !== undefined) await this.#cluster.fence(transaction, lease)
      return typed(transaction)
        .deleteFrom('iceberg_catalog')
        .where((row) => row.and({ ...rowKey(name), metadata_location: pointer }))
        .returning('name')
        .executeTakeFirst()
    })
    if (dropped === undefined) await this.drop(name, location, lease)
  }

  /** For a recovery: points at a later metadata file of the table that lives in `folder`. */
  async advance(name: TableName, folder: string, metadataLocation: string): Promise<void> {
    const pointer = await this.#pointer(name)
    if (pointer !== undefined) {
      const isLater = (numberOf(metadataLocation) ?? 0n) > (numberOf(pointer) ?? 0n)
      if (!isLater || !pointer.includes(`/${folder}/metadata/`)) return
    }
    const moved = { metadata_location: metadataLocation }
    await typed(this.#database.sql)
      .insertInto('iceberg_catalog')
      .values({ ...rowKey(name), ...moved })
      .onConflict((conflict) => conflict.columns(['namespace', 'name']).doUpdateSet(moved))
      .execute()
  }

  /** Returns nothing if another commit replaced `base` first. */
  async #commitOn(
    base: LoadedTable,
    name: TableName,
    commit: Commit,
    lease: Lease | undefined,
  ): Promise<CommitOutcome | undefined> {
    const reason = unmetRequirement(base.metadata, commit.requirements)
    if (reason !== undefined) return { outcome: 'refused', reason }
    if (commit.updates.length === 0) return { outcome: 'applied', table: base }
    const updated = applyUpdates(base.metadata, commit.updates, Date.now())
    const metadata = succeed(base, updated)
    const table = await this.#files.write(metadata, base)

    let moved: boolean
    try {
      moved = await this.#movePointer(name, base, table, lease)
    } catch (error) {
      if (!isKind(error, 'fenced')) return { outcome: 'unknown', reason: messageOf(error) }
      await this.#files.discard([table.metadataLocation])
      throw error
    }
    // The files that drop out of the metadata log are left to the sweep, and its grace period.
    if (!moved) await this.#files.discard([table.metadataLocation])
    return moved ? { outcome: 'applied', table } : undefined
  }

  async #pointer(name: TableName): Promise<string | undefined> {
    const row = await typed(this.#database.sql)
      .selectFrom('iceberg_catalog')
      .select('metadata_location')
      .where((row) => row.and(rowKey(name)))
      .executeTakeFirst()
    return row?.metadata_location
  }

  #movePointer(
    name: TableName,
    from: LoadedTable,
    to: LoadedTable,
    lease: Lease | undefined,
  ): Promise<boolean> {
    return this.#database.transaction(async (transaction) => {
      if (lease !== undefined) await this.#cluster.fence(transaction, lease)
      const moved = await typed(transaction)
        .updateTable('iceberg_catalog')
        .set({ metadata_location: to.metadataLocation })
        .where((row) => row.and({ ...rowKey(name), metadata_location: from.metadataLocation }))
        .returning('name')
        .executeTakeFirst()
      return moved !== undefined
    })
  }
}

function rowKey({ namespace, name }: TableName): { namespace: string; name: string } {
  return { namespace: namespace.join('.'), name }
}
