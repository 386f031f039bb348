// Statements are read as users type them, and a mistake has a place and a hint.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { declareRelation } from '../../../schemas/sql/declare.ts'
import { SqlMistake } from '../../../schemas/sql/mistake.ts'
import { parseType } from '../../../schemas/sql/parse-type.ts'
import { quoteName, quoteText } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { parseScript } from '../../../schemas/sql/statements.ts'
import { isComplete, MAX_SCRIPT_CHARACTERS, tokenize } from '../../../schemas/sql/tokens.ts'
import { translate } from '../../../schemas/sql/translate.ts'
import { duckType, typeText } from '../../../schemas/sql/type-text.ts'
import { parseWindow } from '../../../schemas/sql/windows.ts'
import { SHOP_PIPELINE, TOP_TOWNS } from '../../support/shop.ts'

const PIPELINE = `${SHOP_PIPELINE}\n${TOP_TOWNS}`.trim()

/** Takes a script through every step that needs no engine. */
function read(script: string): Relation[] {
  return parseScript(script).flatMap((statement) => {
    if (statement.kind === 'create') return declareRelation(statement, statement.columns ?? [])
    const tokens = tokenize(statement.text)
    for (const index of tokens.keys()) parseWindow(tokens, index)
    translate(tokens)
    return []
  })
}

test.each([
  ['as it is', PIPELINE],
  ['with a BOM, CRLF and comments', `\uFEFF-- a;\r\n/* ' */${PIPELINE.replaceAll('\n', ' \r\n')}`],
  ['in lower case', PIPELINE.toLowerCase()],
])('a pipeline is read %s', (_, script) => {
  expect(parseScript(script)).toMatchObject([
    { kind: 'create', relationKind: 'stream' },
    { kind: 'create', relationKind: 'changelog' },
    {
      kind: 'create-as',
      relationKind: 'stream',
      selectText: expect.stringMatching(/^select.*'test'$/is),
    },
    { kind: 'create-as', options: { namespace: 'shop', tableName: 'per_town' } },
    { kind: 'select' },
  ])
  const [clicks, shoppers] = read(script)
  expect(clicks).toMatchObject({
    topic: 'clicks',
    valueEncoding: 'json',
    latenessMs: 60_000,
    idleMs: 10_000,
  })
  expect(shoppers).toMatchObject({
    primaryKey: ['shopper'],
    key: { encoding: 'json', type: parseType('STRUCT<shopper VARCHAR>') },
  })
  expect(shoppers?.columns.map(({ type }) => typeText(type))).toEqual([
    'BIGINT',
    'VARCHAR',
    'ARRAY<VARCHAR>',
    'STRUCT<town VARCHAR, state VARCHAR>',
  ])
})

test.each([
  ['LIST Queries', { kind: 'show', what: 'queries' }],
  ['describe query', { name: { value: 'query' }, isQuery: false }],
  ['DESCRIBE QUERY `A b`', { name: { value: 'A b' }, isQuery: true }],
  ['DROP TABLE IF EXISTS T PURGE', { name: { value: 't' }, ifExists: true, purge: true }],
  [
    "CREATE STREAM s WITH ('topic.partitions'=3, 'value.format'='JSON') AS SELECT 1",
    { options: { partitions: 3 } },
  ],
  ['CREATE STREAM IF NOT EXISTS s', { ifNotExists: true, columns: undefined }],
  ['CREATE CHANGELOG c (PRIMARY KEY (id))', { columns: undefined, primaryKey: [{ value: 'id' }] }],
  ['CREATE CHANGELOG c (id INT NOT NULL PRIMARY KEY)', { primaryKey: [{ value: 'id' }] }],
  [
    "CREATE STREAM s WITH ('LATENESS'=' 30 Seconds', idle.timeout='1m', 'value.format'='Avro')",
    { options: { latenessMs: 30_000, idleMs: 60_000, valueEncoding: 'registry' } },
  ],
])('%s', (script, expected) => {
  expect(parseScript(script)).toMatchObject([expected])
})

test.each([
  ['map<string,array<array<int not null>>>', 'MAP<VARCHAR, ARRAY<ARRAY<INTEGER>>>'],
  ['ROW<"A b": VARBINARY, C NUMERIC(9)>', 'STRUCT<"A b" BYTES, c DECIMAL(9, 0)>'],
  ['TIMESTAMP(3) WITH LOCAL TIME ZONE', 'TIMESTAMP_LTZ'],
])('the type %s', (text, expected) => {
  const type = parseType(text)
  expect(typeText(type)).toBe(expected)
  expect(parseType(duckType(type))).toEqual(type)
})

test('windows take units in the singular and the plural', () => {
  const tokens = tokenize('FROM hop(S, SIZE 1 HOUR, ADVANCE BY 20 minutes) x')
  const window = parseWindow(tokens, 1)
  expect(window).toMatchObject({
    relation: { value: 's' },
    sizeMs: 3_600_000,
    advanceMs: 1_200_000,
  })
  expect(tokens.slice(window?.end)).toMatchObject([{ value: 'x' }])
  expect(parseWindow(tokens, 0)).toBeUndefined()
})

// The caret marks where the mistake must be reported.
test.each([
  ['SHOW TABLES;\r\n  ^CRATE STREAM s', 'Did you mean CREATE?'],
  ['CREATE STREAM s (a ^VARCHR)', 'Did you mean VARCHAR?'],
  ['CREATE STREAM s (a INT ^b INT)', 'commas'],
  ['CREATE STREAM s (a INT, ^"A" INT)', 'Rename'],
  ['CREATE STREAM s (a DECIMAL(5, ^6))', '0 to 5'],
  ["CREATE STREAM s WITH (^'valu.format'='json')", "Did you mean 'value.format'?"],
  ["CREATE STREAM s WITH (^'constructor'='x')", 'Did you mean'],
  ["CREATE STREAM s WITH ('value.format'=^'jsno')", "Did you mean 'json'?"],
  ["CREATE STREAM s WITH ('lateness'=^'5 minuts')", 'Did you mean MINUTES?'],
  ["CREATE STREAM s WITH (^'key.type'='INT') AS SELECT 1", 'Remove it'],
  ["CREATE STREAM s (at VARCHAR) WITH ('timestamp'=^'AT')", 'BIGINT'],
  ['CREATE CHANGELOG ^c (id INT)', 'PRIMARY KEY'],
  ['CREATE CHANGELOG c (id INT, PRIMARY KEY (^di))', 'Did you mean id?'],
  ["CREATE CHANGELOG c (id INT PRIMARY KEY) WITH ('key.type'=^'STRUCT<x INT>')", 'every column'],
  ["CREATE STREAM s WITH ('value.format'=^'avro') AS SELECT 1", 'Leave'],
  ['CREATE ^TABLE t (a INT)', 'AS SELECT'],
  ['DROP STREAM page^-views', 'double quotes'],
  ['DROP STREAM^', 'A name'],
  ["SELECT '😀', ^'open", 'End it'],
  ['SELECT 1^) UNION (SELECT 2', 'Remove it'],
  ['SELECT ^$$a$$', 'single quotes'],
  ['SELECT 1 FROM TUMBLE(s, SIZE ^0 SECONDS)', 'TUMBLE(clicks'],
  ['SELECT 1 FROM ^HOP(s, SIZE 1 DAY, ADVANCE BY 1 SECOND)', 'longer'],
  [`SELECT ${'('.repeat(64)}^(`, 'simpler'],
])('a mistake: %s', (marked, hint) => {
  const lines = marked.slice(0, marked.indexOf('^')).split('\n')
  const place = { line: lines.length, column: Array.from(lines.at(-1) ?? '').length + 1 }
  expect(() => read(marked.replace('^', ''))).toThrow(
    expect.objectContaining({ ...place, kind: 'invalid', hint: expect.stringContaining(hint) }),
  )
})

test('size and nesting are bounded', () => {
  expect(() => read(' '.repeat(MAX_SCRIPT_CHARACTERS + 1))).toThrow('longer than')
  expect(() => read('1+'.repeat(20_000))).toThrow('words and symbols')
  expect(() => parseType('ARRAY<'.repeat(5000))).toThrow('nested')
  expect(() => parseType(`INT${'[]'.repeat(5000)}`)).toThrow('nested')
})

test('a prompt waits for a semicolon outside quotes and comments', () => {
  expect(['SELECT 1', "SELECT ';", 'SELECT 1 -- ;', '/* ;', ''].filter(isComplete)).toEqual([])
  expect(['SELECT 1; -- done', 'SELECT §'].every(isComplete)).toBe(true)
})

test('quoted names and text are read back as they were', () => {
  const unit = fc.constantFrom(...'\'"`\\;-/*\n a😀')
  for (const value of fc.sample(fc.string({ unit, minLength: 1 }), { seed: 1, numRuns: 200 })) {
    const { text } = translate(tokenize(`${quoteName(value)} ${quoteText(value)}`))
    expect(tokenize(text).map((token) => token.value)).toEqual([value, value])
  }
})

test('a damaged script is read, or refused with a place and a hint', () => {
  const words = tokenize(PIPELINE).map((token) => token.text)
  const noise = fc.oneof(fc.constantFrom('', ...words), fc.string({ unit: 'binary', maxLength: 2 }))
  const edits = fc.array(fc.tuple(fc.nat(words.length - 1), noise), { minLength: 1, maxLength: 3 })
  let refused = 0
  for (const edit of fc.sample(edits, { seed: 1, numRuns: 300 })) {
    const replaced = new Map(edit)
    try {
      read(words.map((word, index) => replaced.get(index) ?? word).join(' '))
    } catch (error) {
      if (!(error instanceof SqlMistake)) throw error
      expect(Math.min(error.line, error.column, error.hint.length)).toBeGreaterThan(0)
      refused++
    }
  }
  expect(refused).toBeGreaterThan(100)
})
