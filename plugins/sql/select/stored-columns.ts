// Names a Parquet file's columns after their field ids, and keeps those that are wanted. No I/O.
import { IcebridgeError } from '../../../schemas/errors.ts'
import {
  ConvertedType,
  type Footer,
  REPEATED,
  type SchemaElement,
} from '../../../schemas/parquet/footer.ts'
import { leavesOf } from '../../../schemas/parquet/schema.ts'

/** The table property `schema.name-mapping.default`, for files that have no field ids. */
export type NameMapping = readonly {
  readonly 'field-id'?: number
  readonly names: readonly string[]
  readonly fields?: NameMapping
}[]

interface Branch {
  readonly element: SchemaElement
  readonly children: readonly Branch[]
}

const LIST = 3
const MAP_KEY_VALUE = 2

export function storedName(fieldId: number): string {
  return `f${fieldId}`
}

export interface Narrowed {
  /** Without statistics, in which DuckDB would overlook NaN. Its chunks lie where they did. */
  readonly footer: Footer
  /** The ids of the columns and of the structs' fields that it has. */
  readonly fieldIds: readonly number[]
}

export function narrowed(
  footer: Footer,
  wantedIds: readonly number[],
  mapping: NameMapping | undefined,
): Narrowed {
  const root = treeOf(footer.schema)
  const hasIds = footer.schema.slice(1).some(({ fieldId }) => (fieldId ?? -1) > 0)
  if (!hasIds && mapping === undefined) {
    throw new IcebridgeError(
      'invalid',
      'It has no field ids. Set the table property schema.name-mapping.default.',
    )
  }
  const ids = new Map<string, number>()
  const columns = renamedFields(root.children, hasIds ? undefined : mapping, ids)
  const wanted = new Set(wantedIds.map(storedName))
  const kept = columns.filter(({ element }) => wanted.has(element.name))
  const schemaOf = (children: readonly Branch[]): SchemaElement[] =>
    flattened({ element: { ...root.element, childCount: children.length }, children })
  const leaves = leavesOf(schemaOf(columns))
  const rowGroups = footer.rowGroups
    .filter(({ rowCount }) => rowCount > 0)
    .map((group) => ({
      ...group,
      columns: group.columns.flatMap(({ chunk }, leaf) => {
        const path = leaves[leaf]?.path ?? []
        if (!wanted.has(path[0] ?? '')) return []
        return { fileOffset: 0, chunk: { ...chunk, path, statistics: undefined } }
      }),
    }))
  const schema = schemaOf(kept)
  const { version, rowCount, createdBy } = footer
  return {
    footer: { version, rowCount, createdBy, schema, rowGroups },
    fieldIds: schema.slice(1).flatMap(({ name }) => ids.get(name) ?? []),
  }
}

function renamedFields(
  fields: readonly Branch[],
  mapping: NameMapping | undefined,
  ids: Map<string, number>,
): Branch[] {
  return fields.map((field, index) => {
    const mapped = mapping?.find(({ names }) => names.includes(field.element.name))
    const id = mapping ? mapped?.['field-id'] : field.element.fieldId
    const name = id === undefined ? `unknown${index}` : storedName(id)
    if (id !== undefined) ids.set(name, id)
    const { children } = renamedWithin(field, mapping && (mapped?.fields ?? []), ids)
    return { element: { ...field.element, name }, children }
  })
}

/** The parts of a list or a map keep their names, by which readers know them. */
function renamedWithin(
  { element, children }: Branch,
  mapping: NameMapping | undefined,
  ids: Map<string, number>,
): Branch {
  const [repeated] = children
  const isList = element.convertedType === LIST
  const isMap = [ConvertedType.map, MAP_KEY_VALUE].includes(element.convertedType ?? -1)
  if (!(isList || isMap) || repeated?.element.repetition !== REPEATED) {
    return { element, children: renamedFields(children, mapping, ids) }
  }
  const part = (branch: Branch, role: string): Branch => {
    const own = mapping && (mapping.find(({ names }) => names.includes(role))?.fields ?? [])
    return renamedWithin(branch, own, ids)
  }
  // In an old file, the repeated node may be the list's element itself.
  const isElement = repeated.children.length !== 1 || /^array$|_tuple$/.test(repeated.element.name)
  if (isList && isElement) return { element, children: [part(repeated, 'element')] }
  const roles = isList ? ['element'] : ['key', 'value']
  const parts = repeated.children.map((child, index) => part(child, roles[index] ?? ''))
  return { element, children: [{ ...repeated, children: parts }] }
}

function treeOf(schema: readonly SchemaElement[]): Branch {
  let next = 0
  const take = (): Branch => {
    const element = schema[next++]
    if (element === undefined) throw new IcebridgeError('corrupt', 'Its schema is cut short.')
    return { element, children: Array.from({ length: element.childCount ?? 0 }, take) }
  }
  return take()
}

function flattened({ element, children }: Branch): SchemaElement[] {
  return [element, ...children.flatMap(flattened)]
}
