// Merges writer schemas into a table's value columns. A column may widen, and never goes.
import { IcebridgeError } from '../errors.ts'
import { bySource, holds, holdsIfWidened, type Shape, type ShapeField, serves } from './shape.ts'
import { type Column, type ColumnType, countColumns } from './types.ts'

/** Plain JSON, to be stored. */
export interface Mapping {
  /** The version of the rules in this file. */
  readonly rules: number
  /** Rises whenever columns are added or widened. */
  readonly version: number
  readonly nextId: number
  /** The value's columns, without the `_kafka_*` ones that every table has. */
  readonly columns: readonly Column[]
}

const RULES = 1
/** Counted at every level. Fields past a limit get no column, and their rows keep the original. */
export const MAX_COLUMNS = 2000
export const MAX_COLUMN_DEPTH = 16
const MAX_NAME_LENGTH = 200
const MAX_DOC_LENGTH = 1000
const RESERVED_PREFIX = '_kafka_'
/** Iceberg's readers offer metadata columns under these names. */
const METADATA_NAMES = ['_file', '_pos', '_deleted', '_spec_id', '_partition', '_row_id']

export function emptyMapping(nextId: number): Mapping {
  return { rules: RULES, version: 0, nextId, columns: [] }
}

/** Returns `mapping` itself when its columns already hold the fields. */
export function mergeShape(mapping: Mapping, fields: readonly ShapeField[]): Mapping {
  if (mapping.rules !== RULES) {
    const message = `The table's columns follow mapping rules ${mapping.rules}. Upgrade Icebridge.`
    throw new IcebridgeError('conflict', message)
  }
  const room = MAX_COLUMNS - countColumns(mapping.columns)
  const growth = { nextId: mapping.nextId, endId: mapping.nextId + room, hasWidened: false }
  const columns = mergeFields(mapping.columns, fields, growth, 1)
  if (growth.nextId === mapping.nextId && !growth.hasWidened) return mapping
  return { rules: RULES, version: mapping.version + 1, nextId: growth.nextId, columns }
}

interface Growth {
  nextId: number
  readonly endId: number
  hasWidened: boolean
}

function mergeFields(
  existing: readonly Column[],
  fields: readonly ShapeField[],
  growth: Growth,
  depth: number,
): Column[] {
  const columns = [...existing]
  const fillable = existing.filter(({ name }) => depth > 1 || !name.startsWith(RESERVED_PREFIX))
  const groups = bySource(fillable, (column) => column)
  const taken = new Set(existing.map(({ name }) => name.toLowerCase()))
  for (const field of fields) {
    if (field.isOurs) {
      if (!taken.has(field.name)) columns.push(ourColumn(field, growth, taken))
      continue
    }
    const group = groups.get(field.name) ?? []
    const found =
      group.find((column) => serves(column, field)) ??
      group.find((column) => holdsIfWidened(column.type, field.type))
    if (found) {
      const extended = extend(found, field.type, growth, depth)
      columns[columns.indexOf(found)] = extended
      group[group.indexOf(found)] = extended
      continue
    }
    const added = create(field.name, field.type, growth, depth)
    if (!added) continue
    const name = claim(wantedName(field, groups.has(field.name), depth === 1), taken)
    const column = {
      ...added,
      name,
      ...(name !== field.name && { source: field.name }),
      ...(field.doc && { doc: storable(field.doc, MAX_DOC_LENGTH) }),
    }
    columns.push(column)
    // A survey of several record types may give one name more than once.
    groups.set(field.name, [...group, column])
  }
  return columns
}

/** Even a table that has reached its limit has room for it. */
function ourColumn({ name, doc }: ShapeField, growth: Growth, taken: Set<string>): Column {
  taken.add(name)
  return { id: growth.nextId++, name, type: 'string', required: false, ...(doc && { doc }) }
}

function extend(column: Column, shape: Shape, growth: Growth, depth: number): Column {
  const { type } = column
  if (typeof shape === 'string' && !holds(type, shape)) {
    growth.hasWidened = true
    return { ...column, type: shape }
  }
  if (typeof type === 'string' || typeof shape === 'string') return column
  if (type.kind === 'struct' && shape.kind === 'struct') {
    const fields = mergeFields(type.fields, shape.fields, growth, depth + 1)
    return { ...column, type: { ...type, fields } }
  }
  if (type.kind === 'list' && shape.kind === 'list') {
    const element = extend(type.element, shape.element, growth, depth + 1)
    return { ...column, type: { ...type, element } }
  }
  if (type.kind === 'map' && shape.kind === 'map') {
    return {
      ...column,
      type: { ...type, value: extend(type.value, shape.value, growth, depth + 1) },
    }
  }
  return column
}

function create(name: string, shape: Shape, growth: Growth, depth: number): Column | undefined {
  if (growth.nextId >= growth.endId || depth > MAX_COLUMN_DEPTH) return undefined
  const id = growth.nextId++
  const type = createType(shape, growth, depth + 1)
  if (type) return { id, name, type, required: false }
  growth.nextId = id
  return undefined
}

/** Parquet has no empty group, so a container with nothing in it gets no column. */
function createType(shape: Shape, growth: Growth, depth: number): ColumnType | undefined {
  if (typeof shape === 'string') return shape
  if (shape.kind === 'struct') {
    const fields = mergeFields([], shape.fields, growth, depth)
    return fields.length > 0 ? { kind: 'struct', fields } : undefined
  }
  if (shape.kind === 'list') {
    const element = create('element', shape.element, growth, depth)
    return element && { kind: 'list', element }
  }
  const key = create('key', shape.key, growth, depth)
  const value = create('value', shape.value, growth, depth)
  return key && value && { kind: 'map', key: { ...key, required: true }, value }
}

function wantedName(field: ShapeField, isRetyped: boolean, topLevel: boolean): string {
  // Iceberg takes a dot for a step into a struct.
  let stem = storable(field.name, MAX_NAME_LENGTH).replaceAll('.', '_') || '_'
  if (isRetyped) {
    stem += `_${typeof field.type === 'string' ? field.type.replace(/\(.*/, '') : field.type.kind}`
  }
  const lower = stem.toLowerCase()
  if (topLevel && (`${lower}_`.startsWith(RESERVED_PREFIX) || METADATA_NAMES.includes(lower))) {
    return `value${stem}`
  }
  return stem
}

/** Most engines ignore letter case. */
function claim(stem: string, taken: Set<string>): string {
  let name = stem
  for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${stem}_${count}`
  taken.add(name.toLowerCase())
  return name
}

/** Databases and Parquet refuse a NUL or half a surrogate pair. */
function storable(text: string, maxLength: number): string {
  return text.slice(0, maxLength).replace(/[\0\p{Surrogate}]/gu, '_')
}
