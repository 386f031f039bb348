// Sends SQL to a worker over HTTP.
import { expect } from 'vitest'
import { connectClient } from './connect.ts'
import { eventually } from './eventually.ts'

export type Row = Record<string, unknown>

export function sqlClient(worker: { url: string }) {
  const post = (sql: string) => connectClient(worker).call('POST', '/sql', { sql })

  async function lastResult(sql: string): Promise<{ rows: Row[]; message: string }> {
    const { status, text, body } = await post(sql)
    expect(status, text).toBe(200)
    return body.results.at(-1)
  }

  const run = async (sql: string): Promise<Row[]> => (await lastResult(sql)).rows

  return {
    post,
    /** The rows of the script's last statement. */
    run,
    /** The message of the script's last statement. */
    say: async (sql: string): Promise<string> => (await lastResult(sql)).message,
    /** Waits until the query's row of SHOW QUERIES has these fields. */
    until: (name: string, fields: Row): Promise<void> =>
      eventually(async () => {
        const status = (await run('SHOW QUERIES')).find((row) => row.name === name)
        expect(status, JSON.stringify(status)).toMatchObject(fields)
      }),
  }
}
