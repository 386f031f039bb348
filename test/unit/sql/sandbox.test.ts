// A real sandbox: its types, its JSON, and both layers that keep SQL from files and the network.
import { readdir, writeFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { collectRows } from '../../../plugins/sql/engine/collect.ts'
import { inspect } from '../../../plugins/sql/engine/guard.ts'
import { EngineError, type Sandbox } from '../../../plugins/sql/engine/sandbox.ts'
import { sql } from '../../../schemas/sql/fragment.ts'
import { SqlMistake } from '../../../schemas/sql/mistake.ts'
import { tokenize } from '../../../schemas/sql/tokens.ts'
import { translate } from '../../../schemas/sql/translate.ts'
import { typeText } from '../../../schemas/sql/type-text.ts'
import { atEnd, scratchFolder } from '../../support/cleanup.ts'
import { startSandbox } from '../../support/sandbox.ts'

let sandbox: Sandbox
let outside: string
let url: string
let requests = 0

beforeAll(async () => {
  sandbox = await startSandbox()
  outside = await scratchFolder()
  await writeFile(join(outside, 'a.csv'), 'word\nprivate\n')
  // A client from another test file may still be trying a port that has since become this one.
  const server = createServer((request, response) => {
    if (request.url?.startsWith('/outside')) requests++
    response.end()
  })
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  atEnd(() => server.close())
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/outside`
})

const filled = (text: string): string =>
  text.replace(/DIR|URL/g, (word) => (word === 'DIR' ? outside : url))

describe('reaching out', () => {
  test.each([
    `SELECT * FROM read_csv('DIR/a.csv')`,
    `SELECT * FROM read_text('DIR/a.csv')`,
    `SELECT * FROM 'DIR/a.csv'`,
    `SELECT * FROM "DIR/a.csv"`,
    `SELECT * FROM glob('DIR/*')`,
    `SELECT (SELECT count(*) FROM main.READ_BLOB('DIR/a.csv'))`,
    `SELECT * FROM query('FROM read_csv(''DIR/a.csv'')')`,
    `SELECT * FROM read_csv('URL/a.csv')`,
    `SELECT getenv('HOME')`,
    `COPY (SELECT 1) TO 'DIR/b.csv'`,
    `SELECT 1; COPY (SELECT 1) TO 'DIR/b.csv'`,
    `ATTACH 'DIR/b.db'`,
    `INSTALL httpfs FROM 'URL'`,
    `SET enable_external_access = true`,
    `SET memory_limit = '100GB'`,
  ])('the guard refuses %s, and so does DuckDB', async (text) => {
    await expect(inspect(sandbox, sql`${filled(text)}`)).rejects.toBeInstanceOf(SqlMistake)
    await expect(sandbox.run(filled(text))).rejects.toThrow(/disabled|locked|does not exist/)
    expect(await readdir(outside)).toEqual(['a.csv'])
    expect(requests).toBe(0)
  })

  test.each([
    'SELECT * FROM duckdb_settings()',
    'SELECT * FROM pg_catalog.pg_settings',
    'SELECT * FROM duckdb_databases',
    `SELECT ('temp_directory').current_setting()`,
    'SELECT * FROM (DESCRIBE SELECT 1)',
    'WITH a AS (INSERT INTO t VALUES (1) RETURNING *) SELECT 1',
  ])('the guard refuses %s', async (text) => {
    await expect(inspect(sandbox, sql`${text}`)).rejects.toThrow(/not available|not a table|Only/)
  })

  test('a refusal has its place', async () => {
    const query = translate(tokenize(`SELECT 'é'\n  FROM glob('x')`))
    await expect(inspect(sandbox, query)).rejects.toMatchObject({ line: 2, column: 8 })
  })

  test('an ordinary query passes', async () => {
    const query = sql`WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r)
      SELECT sum(n) OVER (), 'read_csv(' AS version FROM r, shop.csv, range(3), (VALUES (1))`
    expect(await inspect(sandbox, query)).toMatchObject({ type: 'SELECT_NODE' })
  })

  test('its own folder can be used, and not left', async () => {
    await sandbox.run(`COPY (SELECT 7 AS n) TO '${sandbox.folder}/n.parquet'`)
    expect(await sandbox.rows(`FROM '${sandbox.folder}/n.parquet'`)).toEqual([{ n: 7 }])
    await expect(sandbox.run(`COPY (SELECT 7) TO '${sandbox.folder}/../n.csv'`)).rejects.toThrow(
      'disabled',
    )
  })
})

test('columns have the types of the dialect', async () => {
  const columns = await sandbox.describe(`SELECT sum(1::BIGINT), [now()], 'a'::BLOB`)
  expect(columns.map(({ type }) => typeText(type))).toEqual([
    'BIGINT',
    'ARRAY<TIMESTAMP_LTZ>',
    'BYTES',
  ])
  await expect(sandbox.describe('SELECT INTERVAL 1 DAY AS gap')).rejects.toThrow(/gap .*CAST/)
  await expect(sandbox.describe('SELECT nothing')).rejects.toBeInstanceOf(EngineError)
})

test.each([
  ['9223372036854775807', '9223372036854775807'],
  ['12345678901234567890.123456789012345670', '12345678901234567890.123456789012345670'],
  ['-0.05::DECIMAL(2,2)', '-0.05'],
  ['0.1::FLOAT', '0.1'],
  [`'nan'::DOUBLE`, '"NaN"'],
  [`'hi'::BLOB`, '"aGk="'],
  [`TIMESTAMPTZ '2024-01-02 04:04:05.123456+01'`, '"2024-01-02T03:04:05.123456Z"'],
  [`{'at': [TIMESTAMP '2024-01-02', NULL]}`, '{"at":["2024-01-02T00:00:00",null]}'],
  [`MAP {1: 'a"'}`, '{"1":"a\\""}'],
  ['INTERVAL 1 DAY', '"1 day"'],
  ['NULL', 'null'],
])('%s is %s in JSON', async (expression, json) => {
  expect((await collectRows(sandbox, `SELECT ${expression} AS v`)).rowsJson).toBe(`[{"v":${json}}]`)
})

test('columns of one name are both kept', async () => {
  expect((await collectRows(sandbox, 'SELECT 1 a, 2 a')).rowsJson).toBe('[{"a":1,"a_2":2}]')
})

test.each([
  [2, 2, 1000, false],
  [1e12, 2, 1000, true],
  [3, 10, '[{"n":0},{"n":1}]'.length, true],
])('%d rows within %d rows and %d bytes', async (count, resultRows, resultBytes, isTruncated) => {
  const limits = { resultRows, resultBytes }
  const collected = await collectRows(sandbox, `SELECT range AS n FROM range(${count})`, limits)
  expect(collected).toMatchObject({ rowsJson: '[{"n":0},{"n":1}]', isTruncated })
})

test('a failure after the first rows is not taken for their end', async () => {
  const query = `SELECT if(range < 3000000, 1, error('too far')) AS n FROM range(3000001) WHERE range % 1000 = 0`
  await expect(collectRows(sandbox, query)).rejects.toThrow('too far')
})
