// SQLite's queries are synchronous, and yet a long run of them lets other work in.
import { sql } from 'kysely'
import { expect, test } from 'vitest'
import { freshDatabase } from '../../support/database.ts'

test('the event loop gets a turn within 300 queries', async () => {
  const database = await freshDatabase()
  let hadTurn = false
  setImmediate(() => {
    hadTurn = true
  })
  for (let count = 0; count < 300; count++) await sql`select 1`.execute(database.sql)
  expect(hadTurn).toBe(true)
})
