import { sql } from 'kysely'
import pg from 'pg'
import { describe, expect, test } from 'vitest'
import type { Database, Migration } from '../../runtime/services.ts'
import { blobType, bulkRows, greatest, least, nowMs, rowLock } from '../../runtime/sql/portable.ts'
import {
  DIALECTS,
  freshDatabase,
  freshLocation,
  openDatabaseAt,
  sharedPostgres,
} from '../support/database.ts'
import { eventually } from '../support/eventually.ts'
import { lacks } from '../support/needs.ts'

type Tables = { things: { amount: bigint; name: string | null; bytes: Buffer | null } }

const createThings: Migration = ({ schema }, dialect) =>
  schema
    .createTable('things')
    .addColumn('id', sql.raw(`${dialect === 'sqlite' ? 'integer' : 'serial'} primary key`))
    .addColumn('amount', 'bigint')
    .addColumn('name', 'text')
    .addColumn('bytes', blobType(dialect))
    .execute()
const addOne: Migration = async (handle) =>
  void (await sql`insert into things (amount) values (1)`.execute(handle))

const AWKWARD = [
  { amount: 2n ** 63n - 1n, name: `it's "ü" \\ 😀 $1 ?`, bytes: Buffer.from([0, 255, 0]) },
  { amount: -(2n ** 63n), name: '', bytes: Buffer.alloc(0) },
  { amount: 2n ** 53n + 1n, name: null, bytes: null },
  { amount: 0n, name: '007', bytes: Buffer.from('abcd').subarray(2) },
]

function things(database: Database): Promise<Tables['things'][]> {
  const query = sql<Tables['things']>`select amount, name, bytes from things order by id`
  return query.execute(database.sql).then(({ rows }) => rows)
}

describe.each(DIALECTS)('Database on %s', (dialect) => {
  async function withThings(): Promise<Database> {
    const database = await freshDatabase(dialect)
    await database.migrate('test', [createThings])
    return database
  }

  test('keeps 64-bit integers, text and bytes exactly', async () => {
    const database = await withThings()
    await database.sql.withTables<Tables>().insertInto('things').values(AWKWARD).execute()
    expect(await things(database)).toEqual(AWKWARD)
  })

  test('keeps them in bulk rows too', async () => {
    const database = await freshDatabase(dialect)
    const columns = { amount: 'bigint', name: 'text', bytes: 'blob' } as const
    const select = (rows: typeof AWKWARD): Promise<unknown> =>
      database.sql
        .selectFrom(bulkRows(dialect, 'given', columns, rows))
        .selectAll()
        .execute()
    expect(await select(AWKWARD)).toEqual(AWKWARD)
    expect(await select([])).toEqual([])
  })

  test('computes integers as bigint, and refuses text that would be cut short', async () => {
    const database = await withThings()
    await addOne(database.sql, dialect)
    const { rows } = await sql<{ now: bigint }>`
      select count(*) as count, sum(amount + ${2}) as total, ${nowMs(dialect)} as now,
        max(${greatest(dialect, sql`amount`, 5n)}) as high, max(${least(dialect, sql`amount`, 5n)}) as low
      from things`.execute(database.sql)
    expect(rows).toEqual([{ count: 1n, total: 3n, high: 5n, low: 1n, now: expect.any(BigInt) }])
    expect(Math.abs(Number(rows[0]?.now) - Date.now())).toBeLessThan(3_600_000)
    const withNul = sql`select ${'a\0b'}`.execute(database.sql)
    await expect(withNul).rejects.toMatchObject({ kind: 'invalid' })
  })

  test('undoes a transaction that throws', async () => {
    const database = await withThings()
    const failing = database.transaction(async (transaction) => {
      await addOne(transaction, dialect)
      await sql`select * from absent`.execute(transaction)
    })
    await expect(failing).rejects.toThrow(/absent/)
    expect(await things(database)).toEqual([])
  })

  test('loses no update to a locked row', async () => {
    const database = await withThings()
    await addOne(database.sql, dialect)
    const increment = (): Promise<void> =>
      database.transaction(async (transaction) => {
        const tables = transaction.withTables<Tables>()
        const locked = tables.selectFrom('things').selectAll().modifyEnd(rowLock(dialect, 'update'))
        const { amount } = await locked.executeTakeFirstOrThrow()
        await tables
          .updateTable('things')
          .set({ amount: amount + 1n })
          .execute()
      })
    await Promise.all(Array.from({ length: 30 }, increment))
    expect(await things(database)).toMatchObject([{ amount: 31n }])
  })

  test('applies each migration once, all or nothing, and refuses a newer database', async () => {
    const database = await freshDatabase(dialect)
    const broken: Migration = () => Promise.reject(new Error('broken'))
    await expect(database.migrate('test', [createThings, broken])).rejects.toThrow('broken')
    await Promise.all([1, 2, 3].map(() => database.migrate('test', [createThings, addOne])))
    await database.migrate('test', [createThings, addOne, addOne])
    expect(await things(database)).toHaveLength(2)
    await expect(database.migrate('test', [createThings])).rejects.toThrow(/version 3 .* Upgrade/)
  })

  test('tells its own listeners until they leave', async () => {
    const database = await freshDatabase(dialect)
    const heard: string[] = []
    const leave = database.listen('news', (payload) => heard.push(payload))
    database.notify('other', 'unheard')
    database.notify('news', 'first')
    await eventually(() => heard.length > 0)
    leave()
    database.listen('news', () => heard.push('successor'))
    database.notify('news', 'second')
    await eventually(() => expect(heard).toEqual(['first', 'successor']))
  })

  test('is unavailable once closed', async () => {
    const database = await freshDatabase(dialect)
    await database.close()
    await expect(sql`select 1`.execute(database.sql)).rejects.toMatchObject({ kind: 'unavailable' })
  })
})

describe('SQLite', () => {
  test('syncs every commit, and admits one worker at a time', async () => {
    const location = await freshLocation('sqlite')
    const first = await openDatabaseAt(location)
    const pragmas = sql`select * from pragma_journal_mode, pragma_synchronous`
    expect((await pragmas.execute(first.sql)).rows).toEqual([
      { journal_mode: 'wal', synchronous: 2n },
    ])
    await expect(openDatabaseAt(location)).rejects.toThrow(/Another worker is using/)
    await first.close()
    await openDatabaseAt(location)
  })

  test('commits no part of a transaction that fills the disk', async () => {
    const database = await freshDatabase('sqlite')
    await database.migrate('test', [createThings])
    await sql`pragma max_page_count = 50`.execute(database.sql)
    const filling = database.transaction(async (transaction) => {
      await addOne(transaction, 'sqlite')
      await sql`insert into things (bytes) values (zeroblob(1000000))`.execute(transaction)
    })
    await expect(filling).rejects.toMatchObject({ kind: 'unavailable' })
    await database.transaction((transaction) => addOne(transaction, 'sqlite'))
    expect(await things(database)).toHaveLength(1)
  })
})

describe.skipIf(lacks('postgres'))('PostgreSQL', () => {
  test('commits durably even where the database says otherwise', async () => {
    const location = await freshLocation('postgres')
    const client = new pg.Client(location.url)
    await client.connect()
    await client.query(`alter database ${client.database} set synchronous_commit = off`)
    await client.end()
    const { rows } = await sql`show synchronous_commit`.execute(
      (await openDatabaseAt(location)).sql,
    )
    expect(rows).toEqual([{ synchronous_commit: 'on' }])
  })

  test('takes its locks from a frozen worker, whose commit then fails', async () => {
    const database = await freshDatabase('postgres')
    await database.migrate('test', [createThings, addOne])
    const frozen = database.transaction(async (transaction) => {
      await sql`update things set amount = 2`.execute(transaction)
      await sql`update things set amount = amount + 10`.execute(database.sql)
    })
    await expect(frozen).rejects.toMatchObject({ kind: 'unavailable' })
    expect(await things(database)).toMatchObject([{ amount: 11n }])
  })

  test('carries hints between workers, also after the server restarts', async () => {
    const location = await freshLocation('postgres')
    const [sender, listener] = [await openDatabaseAt(location), await openDatabaseAt(location)]
    const heard = new Set<string>()
    listener.listen('news', (payload) => heard.add(payload))
    const arrives = (payload: string): Promise<boolean> =>
      eventually(() => {
        sender.notify('news', payload)
        return heard.has(payload)
      })
    await arrives('before')

    const server = await sharedPostgres()
    await server.stop()
    await expect(sql`select 1`.execute(sender.sql)).rejects.toMatchObject({ kind: 'unavailable' })
    await server.start()
    await eventually(() => sql`select 1`.execute(sender.sql))
    await arrives('after')
  })
})
