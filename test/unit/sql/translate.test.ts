// DuckDB understands what the dialect is translated to, and its failures are traced back.
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { messageOf } from '../../../schemas/errors.ts'
import { explainFailure } from '../../../schemas/sql/explain.ts'
import { sql } from '../../../schemas/sql/fragment.ts'
import { MACROS } from '../../../schemas/sql/macros.ts'
import { quoteText } from '../../../schemas/sql/quoting.ts'
import { tokenize } from '../../../schemas/sql/tokens.ts'
import { translate } from '../../../schemas/sql/translate.ts'

let instance: DuckDBInstance
let duck: DuckDBConnection

beforeAll(async () => {
  instance = await DuckDBInstance.create(':memory:', { threads: '1' })
  duck = await instance.connect()
  await duck.run(`SET TimeZone = 'UTC'; ${MACROS}
    CREATE TABLE payment AS SELECT 1 AS id, {id: 2, "To": {town: 'Oslo'}} AS payment,
      '{"a":3}' AS note, 7 AS _kafka_offset`)
})

afterAll(() => {
  duck.closeSync()
  instance.closeSync()
})

async function firstRow(query: string): Promise<unknown> {
  return (await duck.runAndReadAll(query)).getRowObjectsJson()[0]
}

test.each([
  ['payment -> id, payment->"To"->TOWN', { id: 2, town: 'Oslo' }],
  ['payment.payment -> "To" -> town', { town: 'Oslo' }],
  ["payment -> id + 1 AS Sum, payment -> `To` -> town = 'Oslo' AS x", { sum: 3, x: true }],
  ['[payment][1] -> id AS x', { x: 2 }],
  ["note -> 'a' AS x, note ->> 'a' AS y", { x: '3', y: '3' }],
  ['list_transform([payment], p -> p -> id * 2) AS x', { x: [4] }],
  ['CAST([[id]] AS ARRAY<ARRAY<STRING>>) AS x, id::STRING AS y', { x: [['1']], y: '1' }],
  ["typeof(TRY_CAST('2026-01-01' AS TIMESTAMP_LTZ(3))) AS x", { x: 'TIMESTAMP WITH TIME ZONE' }],
  [
    'CAST((SELECT 8>>1 AS string) AS UTINYINT) AS x, 1<=2 AS y, 1- -1.5e0 AS z',
    { x: 4, y: true, z: 2.5 },
  ],
  ['TO_TIMESTAMP_LTZ(1700000000123, 3)::STRING AS x', { x: '2023-11-14 22:13:20.123+00' }],
  ['AS_EPOCH_MILLIS(TO_TIMESTAMP_LTZ(1700000000123456, 6)) AS x', { x: '1700000000123' }],
  ['AS_EPOCH(TO_TIMESTAMP_LTZ(1700000000)) AS x', { x: '1700000000' }],
  ['FROM_UNIXTIME(60) AS x, TO_TIMESTAMP_LTZ(NULL, 3) AS y', { x: '1970-01-01 00:01:00', y: null }],
  ["LOCATE('b', 'ab') AS x, REGEXP('ab', 'b+') AS y", { x: '2', y: true }],
])('SELECT %s', async (items, row) => {
  expect(await firstRow(translate(tokenize(`SELECT ${items} FROM payment`)).text)).toEqual(row)
})

test('text stays text', async () => {
  const text = "a\\'; --\0é"
  expect(await firstRow(`SELECT ${quoteText(text)} AS x`)).toEqual({ x: text })
  expect(translate(tokenize("E'\\'")).text).toBe("e '\\'")
})

test.each([
  ['t FOR VERSION AS OF 9007199254740993 WHERE', 't AT (VERSION => 9007199254740993) where'],
  ['t x FOR SYSTEM_VERSION AS OF 1 JOIN', 't x AT (VERSION => 1) join'],
  ["t FOR SYSTEM_TIME AS OF TIMESTAMP '2026-01-01' x,", "t AS x AT (TIMESTAMP => '2026-01-01') ,"],
])('time travel: %s', (given, expected) => {
  expect(translate(tokenize(given)).text.replace(/ +/g, ' ')).toBe(expected)
})

// The caret marks where the mistake must be reported.
const MISTAKES = [
  ["'é日本語日本語日本語', ^nate FROM payment", 'Did you mean note'],
  [`${'id, '.repeat(60)}^nate, ${'id, '.repeat(60)}id FROM payment`, 'Did you mean note'],
  ['p.^_kafka_ofset FROM payment p', 'DESCRIBE'],
  ['payment -> ^di FROM payment', 'id'],
  ['^TO_TIMESTAMP_LTZ(id, 2) FROM payment', 'reference'],
  ['* FROM ^paymnt', 'Did you mean payment?'],
  ['^lowr(note) FROM payment', 'Did you mean lower?'],
  ['lower(note), ^lower(id) FROM payment', 'VARCHAR'],
  ['^id, count(*) FROM payment', 'GROUP BY'],
  ['^id FROM payment, payment p', 'alias'],
  ['id FROM ^WHERE id = 1', 'comma'],
] as const

test.each([false, true])('failures are traced to the text (as JSON: %s)', async (isJson) => {
  await duck.run(`SET errors_as_json = ${isJson}`)
  for (const [marked, hint] of MISTAKES) {
    const query = translate(tokenize(`SELECT\n${marked.replace('^', '')}`))
    const whole = sql`SELECT * FROM (${query}) AS _ours`
    const message = await duck.run(whole.text).then(() => '', messageOf)
    const mistake = explainFailure(message, whole)
    expect({ ...mistake }, message).toMatchObject({
      line: 2,
      column: marked.indexOf('^') + 1,
      hint: expect.stringContaining(hint),
    })
    expect(mistake.message + mistake.hint).not.toMatch(/_ours|_kafka_offset|LINE/)
  }
})
