// Which offset stands when two transactions have sent one for the same partition.
import { sql } from 'kysely'
import { expect, test } from 'vitest'
import { GROUP_MIGRATIONS, GROUP_TABLES } from '../../../plugins/standalone/groups/import.ts'
import { GroupOffsets } from '../../../plugins/standalone/groups/offsets/store.ts'
import { freshDatabase } from '../../support/database.ts'

const PLACE = { topicId: 'orders', partition: 0, leaderEpoch: -1, metadata: '' }

test.each([
  { isCommit: true, expected: 20n },
  { isCommit: false, expected: 10n },
])('the last offset sent stands if it commits: $isCommit', async ({ isCommit, expected }) => {
  const database = await freshDatabase()
  await database.migrate(GROUP_TABLES, GROUP_MIGRATIONS)
  const offsets = new GroupOffsets(database.sql, database.dialect, 'billing')
  await offsets.stage(1n, [{ ...PLACE, offset: 10n }])
  await sql`update standalone_pending_offsets set committed_ms = 0`.execute(database.sql)
  await offsets.stage(2n, [{ ...PLACE, offset: 20n }])

  await offsets.settle(2n, isCommit)
  await offsets.settle(1n, true)
  expect(await offsets.committed()).toMatchObject([{ offset: expected }])
})
