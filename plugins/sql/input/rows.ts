// Turns a record into a row of a decoded table: the relation's columns, and then Kafka's.
import {
  blobValue,
  DuckDBTimestampTZValue,
  DuckDBTimestampValue,
  type DuckDBValue,
} from '@duckdb/node-api'
import type { KafkaRecord } from '../../../schemas/kafka/records.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { SqlColumn, SqlType } from '../../../schemas/sql/types.ts'
import { type Cast, castToColumn } from './casts.ts'
import { type Datum, fieldOf, isFields, Misfit } from './datum.ts'
import { guessKey, type Part, parsePart, type Schemas } from './parsing.ts'
import { millisecondsOf } from './scalars.ts'

/** The end of the year 9999. */
const LAST_MS = 253_402_300_799_999n
const MAX_ERROR_LENGTH = 500
const TEXT: SqlType = { kind: 'VARCHAR' }

interface Slot extends SqlColumn {
  readonly index: number
  readonly cast: Cast
}

export class RowMaker {
  readonly #relation: Relation
  readonly #schemas: Schemas
  readonly #keepsValues: boolean
  readonly #slots: readonly Slot[]
  readonly #primary: readonly Slot[]
  /** The columns that the key may fill. */
  readonly #keyed: readonly Slot[]
  readonly #time: Slot | undefined
  /** What a misfit would be about. */
  #part: Part = 'value'

  /** A row with an error has its raw value, whatever `keepsValues` says. */
  constructor(relation: Relation, schemas: Schemas, keepsValues: boolean) {
    const { columns, primaryKey, key, timestamp } = relation
    this.#relation = relation
    this.#schemas = schemas
    this.#keepsValues = keepsValues
    this.#slots = columns.map((column, index) => ({ ...column, index, cast: castToColumn(column) }))
    const named = (names: readonly string[]): Slot[] =>
      this.#slots.filter((slot) =>
        names.some((name) => name.toLowerCase() === slot.name.toLowerCase()),
      )
    const keyFields = key?.type.kind === 'STRUCT' ? key.type.fields.map(({ name }) => name) : []
    this.#primary = named(primaryKey)
    this.#keyed = named([...primaryKey, ...keyFields])
    this.#time = timestamp === undefined ? undefined : named([timestamp])[0]
  }

  make(partition: number, record: KafkaRecord): DuckDBValue[] {
    const { offset, timestamp, key, value } = record
    let row: DuckDBValue[]
    let eventMs: bigint | null = null
    let error: string | null = null
    try {
      row = this.#fromValue(record)
      if (value !== null || this.#relation.kind === 'changelog') {
        this.#fillFromKey(row, record)
        eventMs = this.#eventMs(row, record)
      }
    } catch (thrown) {
      row = this.#slots.map(() => null)
      error = this.#explain(thrown).slice(0, MAX_ERROR_LENGTH)
    }
    row.push(
      partition,
      offset,
      isPlausible(timestamp) ? new DuckDBTimestampTZValue(timestamp * 1000n) : null,
      key && blobValue(key),
      value && (this.#keepsValues || error !== null) ? blobValue(value) : null,
      value === null,
      error,
      eventMs,
    )
    return row
  }

  #fromValue(record: KafkaRecord): DuckDBValue[] {
    const slots = this.#slots
    const { valueEncoding } = this.#relation
    this.#part = 'value'
    if (record.value === null) return slots.map(() => null)
    const sole = slots.find((slot) => !this.#keyed.includes(slot)) ?? slots[0]
    const datum = parsePart(record, 'value', valueEncoding, sole?.type ?? TEXT, this.#schemas)
    if (valueEncoding === 'primitive')
      return slots.map((slot) => (slot === sole ? slot.cast(datum) : null))
    if (!isFields(datum)) throw new Misfit('is not an object')
    return slots.map(({ name, cast }) => cast(fieldOf(datum, name)))
  }

  #fillFromKey(row: DuckDBValue[], record: KafkaRecord): void {
    if (this.#keyed.every(({ index }) => row[index] !== null)) return
    this.#part = 'key'
    const key = this.#parseKey(record)
    for (const slot of this.#keyed) row[slot.index] ??= slot.cast(this.#partOfKey(key, slot))
    const missing = this.#primary.find(({ index }) => row[index] === null)
    if (missing)
      throw new Misfit(`and the value both lack ${missing.name}, which is in the primary key`)
  }

  #parseKey(record: KafkaRecord): Datum {
    const { key } = this.#relation
    if (!key) return guessKey(record, this.#keyed[0]?.type ?? TEXT, this.#schemas)
    const type = key.type.kind === 'STRUCT' ? (key.type.fields[0]?.type ?? TEXT) : key.type
    return parsePart(record, 'key', key.encoding, type, this.#schemas)
  }

  /** A single column may also be the whole key, or its only field under any name. */
  #partOfKey(key: Datum, { name, type }: Slot): Datum | undefined {
    const field = isFields(key) ? fieldOf(key, name) : undefined
    if (field !== undefined || this.#keyed.length > 1) return field
    if (!isFields(key) || type.kind === 'STRUCT') return key
    const declared = this.#relation.key?.type
    const isNamed = declared?.kind === 'STRUCT' && declared.fields.length > 1
    const [only, ...others] = Object.values(key)
    return isNamed || others.length > 0 ? undefined : only
  }

  #eventMs(row: readonly DuckDBValue[], { value, timestamp }: KafkaRecord): bigint {
    const slot = value === null ? undefined : this.#time
    const eventMs = slot ? millisecondsIn(row[slot.index]) : timestamp
    if (eventMs !== undefined && isPlausible(eventMs)) return eventMs
    const found = slot
      ? `${slot.name} is ${row[slot.index]}`
      : `the record's timestamp is ${timestamp}`
    this.#part = 'value'
    throw new Misfit(`has no event time in the years 1970 to 9999: ${found}`)
  }

  #explain(thrown: unknown): string {
    // The stack's end, or a date that has no text.
    if (thrown instanceof RangeError) return `The ${this.#part} cannot be read: ${thrown.message}.`
    if (!(thrown instanceof Misfit)) throw thrown
    const field = thrown.path.length > 0 ? `'s field ${thrown.path.join('.')}` : ''
    return `The ${this.#part}${field} ${thrown.reason}.`
  }
}

function isPlausible(ms: bigint): boolean {
  return ms >= 0n && ms <= LAST_MS
}

function millisecondsIn(value: DuckDBValue | undefined): bigint | undefined {
  if (typeof value === 'bigint') return value
  const isTimestamp =
    value instanceof DuckDBTimestampValue || value instanceof DuckDBTimestampTZValue
  return isTimestamp ? millisecondsOf(value.micros) : undefined
}
