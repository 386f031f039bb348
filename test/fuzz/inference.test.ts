// Plain JSON of any shape replays, while the columns that are inferred from it grow within their limits.
import fc from 'fast-check'
import { beforeAll, expect, test } from 'vitest'
import { MAX_COLUMN_DEPTH, MAX_COLUMNS } from '../../schemas/columns/mapping.ts'
import { type Column, childrenOf, countColumns } from '../../schemas/columns/types.ts'
import { initCompression } from '../../schemas/kafka/compression.ts'
import { Dice } from '../support/dice.ts'
import { RUNS, SEED } from './fuzzer.ts'
import { mutate } from './mutations.ts'
import { NO_COLUMNS, roundTripUnder } from './round-trip.ts'

beforeAll(initCompression)

const FILES_PER_TABLE = 5
/** Few, so that they recur with other types, and meet the names that columns are given. */
const KEYS = [
  ...'a A b a.b a_b a_2 a_long a_string value element key 17 12345x _kafka_key _file'.split(' '),
  ...['', '__proto__', 'constructor', 'é', '\0', '\ud800', 'k'.repeat(200), 'k'.repeat(201)],
]
const SCALARS = `null true false 0 -0 7 -0.0 1.5 1.50 1e3 1E+400 5e-324 NaN -Infinity [] {} ""
  9007199254740993 9223372036854775807 -9223372036854775809 0.1234567890123456789012 "7" "null"
  "é" "\\u00e9" "\\ud83d" "\\u0000\\/" "[1]" "2026-01-02T03:04:05Z"`.split(/\s+/)

const objectOf = (members: readonly (readonly [string, string])[], gap = ''): string =>
  `{${members.map(([key, value]) => `${JSON.stringify(key)}:${gap}${value}`).join(`,${gap}`)}}`

const scalar = fc.constantFrom(...SCALARS)
/** About as many keys as make an object a map, or fill a struct or a table. */
const wide = fc
  .tuple(fc.constantFrom(31, 33, 255, 257, 999, 1001), fc.constantFrom('f', 'g', 'h', ''), scalar)
  .map(([count, stem, value]) =>
    objectOf(Array.from({ length: count }, (_, index) => [stem + index, value])),
  )
const deep = fc
  .tuple(fc.constantFrom(7, 14, 15, 16, 17, 120), fc.constantFrom('[@]', '{"a":@}', '{"1":[@]}'))
  .map(([depth, level]) => {
    const [open = '', close = ''] = level.split('@')
    return `${open.repeat(depth)}1${close.repeat(depth)}`
  })
const { document } = fc.letrec<{ document: string; object: string; value: string }>((tie) => ({
  object: fc
    .tuple(
      fc.array(fc.tuple(fc.constantFrom(...KEYS), tie('value')), { maxLength: 4 }),
      fc.constantFrom('', '', ' ', '\n  '),
    )
    .map(([members, gap]) => objectOf(members, gap)),
  value: fc.oneof(
    { maxDepth: 4 },
    { weight: 80, arbitrary: scalar },
    { weight: 40, arbitrary: tie('object') },
    { weight: 30, arbitrary: fc.array(tie('value'), { maxLength: 3 }).map((all) => `[${all}]`) },
    { weight: 2, arbitrary: deep },
    { weight: 1, arbitrary: wide },
  ),
  document: fc.oneof(
    { weight: 50, arbitrary: tie('object') },
    { weight: 10, arbitrary: tie('value') },
    { weight: 1, arbitrary: wide },
  ),
}))

/** Engines refuse a table with two columns of one name or one id. */
function checkColumns(columns: readonly Column[], ids: Set<number>, depth: number): void {
  if (columns.length === 0) return
  expect(depth).toBeLessThanOrEqual(MAX_COLUMN_DEPTH)
  expect(new Set(columns.map(({ name }) => name.toLowerCase())).size).toBe(columns.length)
  for (const { id, type } of columns) {
    if (ids.size === ids.add(id).size) throw new Error(`Two columns have the id ${id}.`)
    checkColumns(childrenOf(type), ids, depth + 1)
  }
}

function fillTable(seed: number, setting: 'auto' | 'json'): void {
  const dice = new Dice(seed)
  let mapping = NO_COLUMNS
  for (let file = 0; file < FILES_PER_TABLE; file++) {
    const options = { seed: dice.below(2 ** 31), numRuns: dice.between(1, 20) }
    const good = fc.sample(document, options).map((text) => Buffer.from(text))
    const spoiled = good.slice(0, 3).map(() => mutate(dice, { seeds: good, words: SCALARS }))
    const written = roundTripUnder({ setting, schemas: undefined, mapping }, [...spoiled, ...good])
    expect(written.deadLetters).toBeLessThanOrEqual(setting === 'json' ? spoiled.length : 0)
    mapping = written.mapping
  }
  expect(countColumns(mapping.columns)).toBeLessThanOrEqual(MAX_COLUMNS)
  checkColumns(mapping.columns, new Set(), 1)
}

test.for(['auto', 'json'] as const)('under value.format=%s', (setting) => {
  for (let seed = SEED; seed < SEED + RUNS / 50; seed++) {
    expect(() => fillTable(seed, setting), `FUZZ_SEED=${seed} FUZZ_RUNS=1`).not.toThrow()
  }
})
