// Parses an Avro schema and its references into a graph of types, with one name scope.
import { IcebridgeError, messageOf } from '../../errors.ts'
import { MAX_FULL_NAME_LENGTH, type WriterSchema } from '../format.ts'

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const
const MAX_NESTING = 500
/** Where Iceberg's writers keep a field's name, if Avro forbids it. */
export const ORIGINAL_NAME = 'iceberg-field-name'

interface Annotated {
  readonly logical?: string | undefined
  /** Only on a `decimal` that states whole numbers for both. */
  readonly decimal?: { readonly precision: number; readonly scale: number } | undefined
}
export interface AvroField {
  readonly name: string
  readonly doc: string | undefined
  readonly type: AvroType
}
export type Scalar = Annotated &
  (
    | { readonly kind: (typeof PRIMITIVES)[number] }
    | { readonly kind: 'fixed'; readonly name: string; readonly size: number }
  )
export interface Union {
  readonly kind: 'union'
  /** Each has a name that is unique in the union and does not depend on its order. */
  readonly branches: readonly AvroField[]
  /** With more than one type besides null, a value must say which it is. */
  readonly isChoice: boolean
}
export type AvroType =
  | Scalar
  | Union
  | { readonly kind: 'enum'; readonly name: string; readonly symbols: readonly string[] }
  | { readonly kind: 'record'; readonly name: string; readonly fields: readonly AvroField[] }
  | { readonly kind: 'array'; readonly items: AvroType }
  | { readonly kind: 'map'; readonly values: AvroType }

type Json = Readonly<Record<string, unknown>>
interface Place {
  readonly names: Map<string, AvroType>
  readonly namespace: string
  readonly depth: number
}

/** Strict about what decides the encoding, and lenient about the rest, such as defaults. */
export function parseAvro(schema: WriterSchema): AvroType {
  const place = { names: new Map<string, AvroType>(), namespace: '', depth: 0 }
  const parse = (text: string): AvroType => parseType(JSON.parse(text.trim()), place)
  try {
    for (const reference of schema.references) {
      const type = parse(reference.text)
      if (!place.names.has(reference.name)) place.names.set(reference.name, type)
    }
    return parse(schema.text)
  } catch (cause) {
    const message = `The Avro schema cannot be used: ${messageOf(cause).slice(0, 200)}.`
    throw new IcebridgeError('invalid', message, { cause })
  }
}

function parseType(json: unknown, outer: Place): AvroType {
  if (outer.depth > MAX_NESTING) throw new Error(`it nests deeper than ${MAX_NESTING} levels`)
  const place = { ...outer, depth: outer.depth + 1 }
  if (typeof json === 'string') return lookUp(json, place)
  if (Array.isArray(json)) return unionOf(json.map((branch) => parseType(branch, place)))
  if (typeof json !== 'object' || json === null) throw new Error(`${json} is not a type`)
  const node = json as Json
  switch (node.type) {
    case 'array':
      return { kind: 'array', items: parseType(node.items, place) }
    case 'map':
      return { kind: 'map', values: parseType(node.values, place) }
    case 'record':
    case 'error':
      return parseRecord(node, place)
    case 'enum':
      return define(place, { kind: 'enum', name: fullName(node, place), symbols: symbolsOf(node) })
    case 'fixed': {
      const { size } = node
      if (!isInt(size) || size < 0) throw new Error('a fixed has no valid size')
      return define(place, { kind: 'fixed', name: fullName(node, place), size, ...notesOf(node) })
    }
  }
  const kind = PRIMITIVES.find((name) => name === node.type)
  return kind ? { kind, ...notesOf(node) } : parseType(node.type, place)
}

function lookUp(name: string, { names, namespace }: Place): AvroType {
  const kind = PRIMITIVES.find((primitive) => primitive === name)
  if (kind) return { kind }
  const local = name.includes('.') ? undefined : names.get(`${namespace}.${name}`)
  const type = local ?? names.get(name.replace(/^\./, ''))
  if (!type) throw new Error(`the type ${name} is not defined`)
  return type
}

function define(place: Place, type: AvroType & { name: string }): AvroType {
  place.names.set(type.name, type)
  return type
}

function fullName(node: Json, place: Place): string {
  const name = nameOf(node)
  const namespace = typeof node.namespace === 'string' ? node.namespace : place.namespace
  const full = (name.includes('.') ? name : `${namespace}.${name}`).replace(/^\./, '')
  if (full.length <= MAX_FULL_NAME_LENGTH) return full
  throw new Error(`a full name has over ${MAX_FULL_NAME_LENGTH} characters`)
}

function nameOf(node: Json | null): string {
  if (typeof node?.name !== 'string') throw new Error('a type or a field has no name')
  return node.name
}

function parseRecord(node: Json, outer: Place): AvroType {
  const name = fullName(node, outer)
  if (!Array.isArray(node.fields)) throw new Error(`the record ${name} has no fields`)
  const fields: AvroField[] = []
  const record = define(outer, { kind: 'record', name, fields })
  const place = { ...outer, namespace: name.slice(0, Math.max(0, name.lastIndexOf('.'))) }
  for (const field of node.fields as Json[]) {
    const original = field?.[ORIGINAL_NAME]
    const fieldName = typeof original === 'string' ? original : nameOf(field)
    const doc = typeof field.doc === 'string' ? field.doc : undefined
    fields.push({ name: fieldName, doc, type: parseType(field.type, place) })
  }
  if (repeated(fields.map((field) => field.name)).size > 0) {
    throw new Error(`the record ${name} has two fields of one name`)
  }
  return record
}

function symbolsOf({ symbols }: Json): string[] {
  const isText = (symbol: unknown): symbol is string =>
    typeof symbol === 'string' && !/\p{Surrogate}/u.test(symbol)
  if (Array.isArray(symbols) && symbols.every(isText) && repeated(symbols).size === 0)
    return symbols
  throw new Error('an enum needs distinct symbols')
}

function notesOf({ logicalType, precision, scale = 0 }: Json): Annotated {
  if (typeof logicalType !== 'string') return {}
  const isDecimal = logicalType === 'decimal' && isInt(precision) && isInt(scale)
  return { logical: logicalType, decimal: isDecimal ? { precision, scale } : undefined }
}

function unionOf(types: readonly AvroType[]): Union {
  if (types.some((type) => type.kind === 'union')) throw new Error('a union holds a union')
  const shortName = (type: AvroType): string =>
    'name' in type ? type.name.slice(type.name.lastIndexOf('.') + 1) : type.kind
  const ambiguous = repeated(types.map(shortName))
  const branches = types.map((type) => {
    const isAmbiguous = 'name' in type && ambiguous.has(shortName(type))
    const qualified = 'name' in type && type.name.includes('.') ? '' : '.'
    const name = isAmbiguous ? qualified + type.name : shortName(type)
    return { name, doc: undefined, type }
  })
  if (repeated(branches.map(({ name }) => name)).size > 0) {
    throw new Error('a union holds one type twice')
  }
  const isChoice = types.filter((type) => type.kind !== 'null').length > 1
  return { kind: 'union', branches, isChoice }
}

function repeated(names: readonly string[]): Set<string> {
  const seen = new Set<string>()
  return new Set(names.filter((name) => seen.size === seen.add(name).size))
}

function isInt(value: unknown): value is number {
  return typeof value === 'number' && value === (value | 0)
}
