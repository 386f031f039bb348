// Our own record of which table each topic has, and of how far that table has come.
import type { Selectable } from 'kysely'
import { type Lease, service } from '../../runtime/plugin.ts'
import type { Cluster, Database } from '../../runtime/services.ts'
import type { Topic } from '../topics/service.ts'
import { CopyLedger } from './copy/ledger.ts'
import { decodeOffsets } from './properties.ts'
import { qualified, type TableName, type TableProgress, type Tables } from './service.ts'
import { tableNameOf } from './settings.ts'
import { claimRow, progressRow, type Rows, typed } from './store.ts'

export interface LedgerEntry {
  readonly topicId: string
  readonly name: TableName
  /** Absent while the name is claimed and the table not yet seen. */
  readonly progress: TableProgress | undefined
}

export class Ledger implements Tables {
  /** What the settings ask for. Once a name is claimed, they no longer count. */
  readonly wantedName: (topic: Topic) => TableName | undefined
  readonly copies: CopyLedger
  readonly #database: Database
  readonly #cluster: Pick<Cluster, 'fence'>

  constructor(
    database: Database,
    cluster: Pick<Cluster, 'fence'>,
    wantedName: (topic: Topic) => TableName | undefined,
  ) {
    this.#database = database
    this.#cluster = cluster
    this.wantedName = wantedName
    this.copies = new CopyLedger(database, cluster)
  }

  async nameOf(topic: Topic): Promise<TableName | undefined> {
    return (await this.current(topic.id))?.name ?? this.wantedName(topic)
  }

  async progress(topicId: string): Promise<TableProgress | undefined> {
    return (await this.current(topicId))?.progress
  }

  async current(topicId: string): Promise<LedgerEntry | undefined> {
    return (await this.copyEntry(topicId)) ?? this.entry(topicId)
  }

  async copyEntry(topicId: string): Promise<LedgerEntry | undefined> {
    return (await this.copies.rows(topicId)).map(entryOf)[0]
  }

  /** The topic's shared table, even if it has a copy table by now. */
  async entry(topicId: string): Promise<LedgerEntry | undefined> {
    const row = await typed(this.#database.sql)
      .selectFrom('iceberg_tables')
      .selectAll()
      .where('topic_id', '=', topicId)
      .executeTakeFirst()
    return row && entryOf(row)
  }

  /** By topic id, each one's current table. */
  async entries(): Promise<Map<string, LedgerEntry>> {
    const rows = await typed(this.#database.sql).selectFrom('iceberg_tables').selectAll().execute()
    return new Map(
      [...rows, ...(await this.copies.rows())].map((row) => [row.topic_id, entryOf(row)]),
    )
  }

  /** Returns the topic's entry, or nothing if another topic has the name. */
  async claim(topicId: string, name: TableName): Promise<LedgerEntry | undefined> {
    await claimRow(this.#database.sql, topicId, qualified(name))
    return this.entry(topicId)
  }

  /** Gives up a name that turned out to be someone else's, so that the user can choose another. */
  async unclaim(topicId: string): Promise<void> {
    await typed(this.#database.sql)
      .deleteFrom('iceberg_tables')
      .where('topic_id', '=', topicId)
      .where('table_uuid', 'is', null)
      .execute()
  }

  /** A shared table that exists stays on record, as no later log may be added to it. */
  async release(topicId: string): Promise<void> {
    await this.unclaim(topicId)
    const copies = typed(this.#database.sql).deleteFrom('iceberg_copies')
    await copies.where('topic_id', '=', topicId).execute()
  }

  /** Frees the name of a shared table that has been dropped. */
  async forget(topicId: string): Promise<void> {
    for (const table of ['iceberg_held_files', 'iceberg_tables'] as const) {
      await typed(this.#database.sql).deleteFrom(table).where('topic_id', '=', topicId).execute()
    }
  }

  async record(topicId: string, progress: TableProgress, lease: Lease): Promise<void> {
    await this.#database.transaction(async (transaction) => {
      await this.#cluster.fence(transaction, lease)
      await typed(transaction)
        .updateTable('iceberg_tables')
        .set(progressRow(progress))
        .where('topic_id', '=', topicId)
        .where('change_sequence', '<=', progress.sequence)
        .execute()
    })
  }
}

/** For the plugin's own connector. */
export const TableLedger = service<Ledger>('iceberg-ledger')

function entryOf(row: Selectable<Rows['iceberg_tables']>): LedgerEntry {
  const entry = { topicId: row.topic_id, name: tableNameOf(row.table_name.split('.')) }
  if (row.table_uuid === null) return { ...entry, progress: undefined }
  const progress = {
    tableUuid: row.table_uuid,
    sequence: row.change_sequence,
    sourceOffsets: decodeOffsets(row.source_offsets),
    rowCount: row.row_count,
    committedMs: row.committed_ms === null ? undefined : Number(row.committed_ms),
  }
  return { ...entry, progress }
}
