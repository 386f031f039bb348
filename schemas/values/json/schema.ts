// The fields that a JSON Schema declares. What it leaves open is inferred, and nothing is validated.
import { MAX_COLUMN_DEPTH } from '../../columns/mapping.ts'
import type { Shape, ShapeField } from '../../columns/shape.ts'
import type { Primitive } from '../../columns/types.ts'
import { groupBy } from '../../group-by.ts'
import type { WriterSchema } from '../format.ts'
import type { Declaration } from './declaration.ts'
import { BARE_FIELD } from './layout.ts'
import { isSchema, References, type Schema } from './references.ts'

/** References can make a short schema stand for an enormous one. The rest is inferred. */
const MAX_VISITS = 50_000
const MAX_COMBINED = 1000
/** Every visit reads these keywords' entries again. */
const LISTS = 'type enum allOf oneOf anyOf then else items prefixItems'.split(' ')
const MAX_ENTRIES = 500_000
const FORMATS = new Map<unknown, Primitive>([
  ['date-time', 'timestamptz'],
  ['date', 'date'],
  ['uuid', 'uuid'],
])

/** `text` is for what no finite type describes. */
type Types = readonly Shape[] | 'text'
/** The schemas that enclose a value, level by level. */
type Outer = readonly ReadonlySet<Schema>[]

export function declarationOf(schema: WriterSchema): Declaration {
  const references = new References(schema)
  const reader = new SchemaReader(references)
  const types = reader.typesOf([references.root], [], 0)
  const shapes = types === 'text' ? [] : types
  const fields = shapes.flatMap((type) =>
    typeof type === 'object' && type.kind === 'struct' ? type.fields : { name: BARE_FIELD, type },
  )
  const isMap = shapes.some((type) => typeof type === 'object' && type.kind === 'map')
  return { fields, texts: reader.texts, isMap }
}

class SchemaReader {
  readonly texts = new Set<ShapeField>()
  readonly #references: References
  #visitsLeft = MAX_VISITS
  #entriesLeft = MAX_ENTRIES

  constructor(references: References) {
    this.#references = references
  }

  /** The types of a value that any of the schemas may describe. */
  typesOf(schemas: readonly unknown[], outer: Outer, depth: number): Types {
    const parts = this.#partsOf(schemas)
    if (parts.some((part) => outer.some((level) => level.has(part)))) return 'text'
    const names = new Set(parts.flatMap(typeNames))
    const isNested = names.has('object') || names.has('array')
    if (isNested && depth >= MAX_COLUMN_DEPTH - 1) return 'text'
    if (names.has('number')) names.delete('integer')
    const shapes: Shape[] = []
    for (const name of names) {
      const found = this.#typesNamed(name, parts, outer, depth + 1)
      if (found === 'text') return found
      shapes.push(...found)
    }
    return shapes
  }

  /** The schemas and all that they refer to or combine. A table needs room for every branch. */
  #partsOf(schemas: readonly unknown[]): Schema[] {
    const parts = new Set(schemas.filter(isSchema))
    for (const part of parts) {
      if (this.#visitsLeft-- <= 0 || parts.size > MAX_COMBINED) return []
      if (this.#entriesLeft >= 0) this.#entriesLeft -= entryCount(part)
      if (this.#entriesLeft < 0) return []
      const referred = typeof part.$ref === 'string' && this.#references.follow(part, part.$ref)
      const others = [referred, part.allOf, part.oneOf, part.anyOf, part.then, part.else]
      for (const other of others.flat().filter(isSchema)) parts.add(other)
    }
    return [...parts]
  }

  #typesNamed(name: unknown, parts: Schema[], outer: Outer, depth: number): Types {
    if (name === 'boolean') return ['boolean']
    if (name === 'integer') return ['long']
    if (name === 'number') return ['double']
    if (name === 'string') {
      const strings = parts.filter((part) => part.format || typeNames(part).includes('string'))
      const types = new Set(strings.map(({ format }) => FORMATS.get(format) ?? 'string'))
      return types.size === 1 ? [...types] : ['string']
    }
    if (name === 'array') {
      const owners = parts.filter((part) => part.items || part.prefixItems)
      const items = owners.flatMap((part) => [part.prefixItems, part.items].flat())
      const types = this.typesOf(items, [...outer, new Set(owners)], depth)
      if (types === 'text' || types.length > 1) return 'text'
      return types.map((element) => ({ kind: 'list', element }))
    }
    return name === 'object' ? this.#objectTypes(parts, outer, depth) : []
  }

  #objectTypes(parts: readonly Schema[], outer: Outer, depth: number): Types {
    const declared = parts.flatMap((owner) =>
      entriesOf(owner.properties).map(([name, schema]) => ({ name, schema, owner })),
    )
    const properties = groupBy(declared, ({ name }) => name)
    if (properties.size === 0) return this.#mapTypes(parts, outer, depth)
    const fields = [...properties].flatMap(([name, namesakes]) => {
      const schemas = namesakes.map(({ schema }) => schema)
      // A base that both an object and its member extend is no cycle, unless it declares the member.
      const owners = namesakes.map(({ owner }) => owner)
      const types = this.typesOf(schemas, [...outer, new Set(owners)], depth)
      const description = schemas.find(isSchema)?.description
      const doc = typeof description === 'string' ? description : undefined
      if (types !== 'text') return types.map((type) => ({ name, type, doc }))
      const field: ShapeField = { name, type: 'string', doc }
      this.texts.add(field)
      return [field]
    })
    return [{ kind: 'struct', fields }]
  }

  #mapTypes(parts: readonly Schema[], outer: Outer, depth: number): Types {
    const owners = parts.filter((part) => part.additionalProperties || part.patternProperties)
    const values = owners.flatMap((part) => [
      part.additionalProperties,
      ...entriesOf(part.patternProperties).map(([, schema]) => schema),
    ])
    const types = this.typesOf(values, [...outer, new Set(owners)], depth)
    if (types === 'text' || types.length > 1) return 'text'
    return types.map((value) => ({ kind: 'map', key: 'string', value }))
  }
}

function entriesOf(schemas: unknown): [string, unknown][] {
  return isSchema(schemas) ? Object.entries(schemas) : []
}

function entryCount(schema: Schema): number {
  const lists = LISTS.map((keyword) => schema[keyword]).filter(Array.isArray)
  const names = [schema.properties, schema.patternProperties].filter(isSchema).map(Object.keys)
  return [...lists, ...names].reduce((sum, { length }) => sum + length, 0)
}

/** Those that it states, or else those that its other keywords imply. */
function typeNames(schema: Schema): unknown[] {
  if (schema.type !== undefined) return [schema.type].flat()
  if (schema.properties || isSchema(schema.additionalProperties)) return ['object']
  if (schema.items || schema.prefixItems) return ['array']
  const constants = Array.isArray(schema.enum) ? schema.enum : [schema.const]
  return constants
    .filter((constant) => typeof constant !== 'object')
    .map((constant) => (Number.isInteger(constant) ? 'integer' : typeof constant))
}
