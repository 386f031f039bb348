// Turns CREATE STREAM or CREATE CHANGELOG into a relation, once its columns are known.
import { mistakeAt } from './mistake.ts'
import type { Options } from './options.ts'
import { nameText } from './quoting.ts'
import type { Relation } from './relation.ts'
import type { StatementOf } from './statements.ts'
import { suggest } from './suggest.ts'
import type { Token } from './tokens.ts'
import { typeText } from './type-text.ts'
import type { SqlColumn } from './types.ts'

const DEFAULT_LATENESS_MS = 60_000
const DEFAULT_IDLE_MS = 10_000

const TIME_KINDS = ['BIGINT', 'TIMESTAMP', 'TIMESTAMP_LTZ']
const RESERVED = /^(?:_kafka_|_sql_|_event_ms$)/i

type Create = StatementOf<'create'>

function columnNamed(name: string, place: Token, columns: readonly SqlColumn[]): SqlColumn {
  const found = columns.find((column) => column.name.toLowerCase() === name.toLowerCase())
  if (found !== undefined) return found
  const known = columns.map((column) => nameText(column.name))
  throw mistakeAt(place, `There is no column ${nameText(name)}.`, suggest(name, known))
}

/** The column that 'timestamp' names, as the relation spells it. */
export function timestampColumn(
  options: Options,
  columns: readonly SqlColumn[],
): string | undefined {
  const { timestamp } = options
  if (timestamp === undefined) return undefined
  const { name, type } = columnNamed(timestamp.value.trim(), timestamp, columns)
  if (TIME_KINDS.includes(type.kind)) return name
  const hint = 'Use a TIMESTAMP, a TIMESTAMP_LTZ, or a BIGINT of milliseconds since 1970.'
  throw mistakeAt(
    timestamp,
    `${nameText(name)} is ${typeText(type)}, so it cannot be the event time.`,
    hint,
  )
}

function primaryKeyOf(statement: Create, columns: readonly SqlColumn[]): SqlColumn[] {
  if (statement.relationKind === 'stream') return []
  const { primaryKey, options, name } = statement
  if (primaryKey.length > 0) {
    return [...new Set(primaryKey.map((token) => columnNamed(token.value, token, columns)))]
  }
  if (options.keyType?.kind === 'STRUCT') {
    const place = options.places['key.type'] ?? name
    return options.keyType.fields.map((field) => columnNamed(field.name, place, columns))
  }
  throw mistakeAt(
    name,
    'A changelog needs a primary key.',
    'Add PRIMARY KEY (column) to its columns.',
  )
}

/** A tombstone has only its key, so a changelog's key must give the whole primary key. */
function checkKey(
  statement: Create,
  key: NonNullable<Relation['key']>,
  primaryKey: readonly SqlColumn[],
): void {
  const place = statement.options.places['key.type'] ?? statement.options.places['key.format']
  if (key.type.kind !== 'STRUCT') {
    if (primaryKey.length <= 1) return
    const hint = "Make 'key.type' a STRUCT of them."
    throw mistakeAt(place, 'The primary key has several columns, but the key is one value.', hint)
  }
  if (key.encoding === 'primitive') {
    const hint = "Use 'key.format'='json', or a key of one plain value."
    throw mistakeAt(place, 'A primitive key cannot be a STRUCT.', hint)
  }
  const fields = key.type.fields.map((field) => field.name.toLowerCase())
  const absent = primaryKey.find((column) => !fields.includes(column.name.toLowerCase()))
  if (absent === undefined) return
  const message = `The key has no field ${nameText(absent.name)}, so a tombstone could not name its row.`
  throw mistakeAt(place, message, "List every column of the primary key in 'key.type'.")
}

function keyOf(statement: Create, primaryKey: readonly SqlColumn[]): Relation['key'] {
  const { keyEncoding, keyType, places } = statement.options
  if (keyEncoding === undefined && keyType === undefined) return undefined
  const encoding = keyEncoding ?? (keyType?.kind === 'STRUCT' ? 'json' : 'primitive')
  const [first] = primaryKey
  const isOneValue = encoding === 'primitive' && primaryKey.length === 1
  const type =
    keyType ??
    (first && (isOneValue ? first.type : { kind: 'STRUCT' as const, fields: primaryKey }))
  if (type === undefined) {
    const hint = "Add it, like 'key.type'='VARCHAR'."
    throw mistakeAt(places['key.format'], "'key.format' needs 'key.type'.", hint)
  }
  checkKey(statement, { encoding, type }, primaryKey)
  return { encoding, type }
}

/** `columns` are the statement's own, or else the registry's. */
export function declareRelation(statement: Create, columns: readonly SqlColumn[]): Relation {
  const { name, options } = statement
  const reserved = columns.find((column) => RESERVED.test(column.name))
  if (reserved !== undefined) {
    const hint = 'List the columns without it.'
    throw mistakeAt(name, `The column name ${reserved.name} is reserved.`, hint)
  }
  const primaryKey = primaryKeyOf(statement, columns)
  return {
    version: 1,
    name: name.value,
    kind: statement.relationKind,
    topic: options.topic ?? name.value,
    columns,
    valueEncoding: options.valueEncoding ?? (statement.columns === undefined ? 'registry' : 'json'),
    key: keyOf(statement, primaryKey),
    primaryKey: primaryKey.map((column) => column.name),
    timestamp: timestampColumn(options, columns),
    latenessMs: options.latenessMs ?? DEFAULT_LATENESS_MS,
    idleMs: options.idleMs ?? DEFAULT_IDLE_MS,
    text: statement.text,
  }
}
