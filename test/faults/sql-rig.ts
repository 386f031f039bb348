// The queries' status, which tests and a benchmark share.
import { sqlClient } from '../support/sql.ts'

export type QueryStatus = {
  readonly name: string
  readonly state: string
  readonly lag: number
  readonly watermark: string | null
  readonly rows_read: number
  readonly rows_written: number
  readonly rows_late: number
  readonly rows_unparseable: number
  readonly rows_failed: number
  readonly error: string | null
}

export async function queriesOf(worker: { url: string }): Promise<Record<string, QueryStatus>> {
  const rows = (await sqlClient(worker).run('SHOW QUERIES')) as QueryStatus[]
  return Object.fromEntries(rows.map((row) => [row.name, row]))
}
