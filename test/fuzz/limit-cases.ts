// The parsers' limits that are cheap to reach, each with a way to make input of any size for it.
import { topicSettings as tableSettings } from '../../plugins/iceberg/settings.ts'
import { parseSetting } from '../../runtime/settings.ts'
import { parsePath, parsePatterns, parseRequired } from '../../schemas/checks/rules.ts'
import { parseSorting } from '../../schemas/copy/layout-text.ts'
import { compress } from '../../schemas/kafka/compression.ts'
import { errorName } from '../../schemas/kafka/error-codes.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { validateBatch } from '../../schemas/kafka/validate-batch.ts'
import { parseScript } from '../../schemas/sql/statements.ts'
import { codecFor } from '../../schemas/values/formats.ts'
import type { Worker } from '../support/worker.ts'
import { record } from '../unit/avro/reference.ts'
import { altered, sample, TIME } from '../unit/kafka/batch-cases.ts'
import { roundTrip, schemaOf } from './round-trip.ts'

/** Gives or throws what input of this size gets. */
type Provoke = (size: number, worker: Worker) => unknown

/** `row` is how the limit's row starts. `figure` is how the docs spell it, if not as a number. */
export type LimitCase = [
  row: string,
  limit: number,
  past: RegExp,
  provoke: Provoke,
  figure?: string,
]

export const x = (length: number): string => 'x'.repeat(length)
export const names = (count: number): string[] =>
  Array.from({ length: count }, (_, at) => `f${at}x`)
const nested = (open: string, core: string, close: string, depth: number): string =>
  open.repeat(depth) + core + close.repeat(depth)

function judge(batch: Buffer): string {
  const verdict = validateBatch(batch, { maxBatchBytes: 2 ** 30, nowMs: TIME })
  return verdict.ok ? 'stored' : errorName(verdict.errorCode)
}

/** One record, whose size and framing take 13 bytes. */
function inflatingTo(sizeBytes: number): Buffer {
  const value = Buffer.alloc(sizeBytes - 13)
  return encodeRecords([{ timestamp: TIME, value }], { compression: 'zstd' })
}

function inZstdFrames(count: number): Buffer {
  const compression = 'zstd'
  const empty = compress(compression, Buffer.alloc(0))
  return altered(sample(), { compression }, (body) =>
    Buffer.concat([compress(compression, body), ...Array(count - 1).fill(empty)]),
  )
}

function table(type: string, schema: unknown, value: Buffer | string): string {
  const { deadLetters, mapping } = roundTrip(schemaOf(type, schema), [Buffer.from(value)])
  return deadLetters > 0 ? 'a dead letter' : JSON.stringify(mapping.columns)
}

const decimal = (precision: number): object => ({
  type: 'bytes',
  logicalType: 'decimal',
  precision,
})
const parse = (type: string, schema: unknown): unknown => void codecFor(schemaOf(type, schema))
const objectOf = (keys: string[]): string => `{${keys.map((key) => `"${key}":1`)}}`

export const PARSER_LIMITS: readonly LimitCase[] = [
  [
    'Its records, decompressed',
    2 ** 26,
    /MESSAGE_TOO_LARGE/,
    (size) => judge(inflatingTo(size)),
    '64 MiB',
  ],
  ['Its compression', 1024, /INVALID_RECORD/, (size) => judge(inZstdFrames(size))],
  [
    'Fields, levels and keys of plain JSON',
    200,
    /^\[\]$/,
    (size) => table('JSON', {}, objectOf([x(size)])),
  ],
  [
    'Fields, levels and keys of plain JSON',
    256,
    /"map"/,
    (size) => table('JSON', {}, `{"a":${objectOf(names(size))}}`),
  ],
  [
    'Levels of a value',
    256,
    /dead letter/,
    (size) => table('JSON', {}, nested('[', '', ']', size)),
  ],
  [
    "Nesting in an Avro schema's text",
    500,
    /nests deeper/,
    (size) => parse('AVRO', nested('{"type":"array","items":', '"int"', '}', size)),
  ],
  [
    "Nesting in a Protobuf schema's text",
    32,
    /max depth/,
    (size) => parse('PROTOBUF', nested('message M {', '', '}', size)),
  ],
  ['The full name', 1000, /full name/, (size) => parse('AVRO', record(x(size), {}))],
  [
    'The full name',
    1000,
    /full name/,
    (size) => parse('PROTOBUF', `package p; message ${x(size - 2)} {}`),
  ],
  [
    'A `$ref`',
    1000,
    /^\[\]$/,
    (size) =>
      table(
        'JSON',
        { properties: { a: { $ref: `#/${x(size - 2)}` } }, [x(size - 2)]: { type: 'string' } },
        '{}',
      ),
  ],
  [
    'An Avro decimal',
    38,
    /"string"/,
    (size) => table('AVRO', record('R', { a: decimal(size) }), '\x02\x01'),
  ],
  [
    "A column's name",
    200,
    /"source"/,
    (size) => table('AVRO', record('R', { [x(size)]: 'null' }), ''),
  ],
  [
    "A table's namespace or name",
    255,
    /must be names/,
    (size) => parseSetting('iceberg.table', tableSettings['iceberg.table'], x(size)),
  ],
  [
    "A table's namespace or name",
    512,
    /must be names/,
    (size) =>
      parseSetting(
        'iceberg.table',
        tableSettings['iceberg.table'],
        `${x(200)}.${x(200)}.${x(size - 402)}`,
      ),
  ],
  ["A copy table's partitioning", 32, /at most/, (size) => void parseSorting(names(size).join())],
  ['Checks in a setting', 100, /at most/, (size) => void parseRequired(names(size).join())],
  ['Checks in a setting', 1000, /Shorten it/, (size) => void parsePatterns(`a=/${x(size)}/`)],
  ["A check's field", 200, /must name a field/, (size) => parsePath(x(size))],
  [
    "A script's length",
    262_144,
    /longer than/,
    (size) => void parseScript('SHOW STREAMS'.padEnd(size)),
  ],
  [
    "A script's length",
    64,
    /nest/,
    (size) => void parseScript(`SELECT ${nested('(', '1', ')', size)}`),
  ],
]
