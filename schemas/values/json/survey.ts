// Finds the columns that a table lacks for the JSON values that it is given.
import type { Shape, ShapeField } from '../../columns/shape.ts'
import type { Column } from '../../columns/types.ts'
import { BadValue } from '../cursor.ts'
import type { Survey } from '../format.ts'
import { type Declaration, isBare, rootTarget } from './declaration.ts'
import { BARE_FIELD } from './layout.ts'
import { Scanner } from './scanner.ts'
import { MAX_NESTED_FIELDS, Sighting } from './sighting.ts'
import { chooseTarget, type Target } from './targets.ts'
import { Kind } from './tokens.ts'

const MAX_TOP_FIELDS = 1000
/** Inference gives no top-level column more than this many within it, so that others find room. */
const MAX_COLUMNS_WITHIN = 500
const MAX_COUNTED_PLACES = 50_000

export class JsonSurvey implements Survey {
  readonly #scanner = new Scanner()
  readonly #tokens = this.#scanner.tokens
  readonly #declaration: Declaration
  readonly #root: Target
  readonly #allowance = { places: MAX_COUNTED_PLACES }
  /** By the id of a struct, its members that no column held. */
  readonly #missed = new Map<number, Sighting>()

  constructor(declaration: Declaration, columns: readonly Column[]) {
    this.#declaration = declaration
    this.#root = rootTarget(declaration, columns)
  }

  see(bytes: Buffer, start: number, end: number): void {
    try {
      this.#scanner.scan(bytes, start, end)
    } catch (error) {
      if (error instanceof BadValue) return
      throw error
    }
    if (!isBare(this.#declaration, this.#tokens)) this.#visit(this.#root, 0)
    else if (!this.#isHeld(this.#root, BARE_FIELD, 0)) {
      this.#missedIn(this.#root).member(BARE_FIELD)?.see(this.#tokens, 0)
    }
  }

  fields(): ShapeField[] {
    const root = this.#root
    const grown = [...root.fields.values()].flatMap(({ name, targets }) =>
      targets.flatMap((target) => {
        const type = this.#growth(target, { columns: MAX_COLUMNS_WITHIN - target.columnCount })
        return type ? [{ name, type }] : []
      }),
    )
    const added = this.#missedIn(root).fields(MAX_TOP_FIELDS - root.fields.size, root.fields)
    return [...grown, ...added.flatMap((field) => within([field], { columns: MAX_COLUMNS_WITHIN }))]
  }

  #visit(target: Target, token: number): void {
    const tokens = this.#tokens
    if (tokens.kind(token) < Kind.array) return
    if (target.item) {
      for (const child of tokens.children(token)) this.#visit(target.item, child)
    } else if (target.type === 'struct') {
      const values = tokens.children(token)
      const missed = values.filter((value) => !this.#isHeld(target, tokens.text(value - 1), value))
      if (missed.length > 0) this.#missedIn(target).seeMembers(tokens, missed)
    }
  }

  /** Visits the value too, if it is. */
  #isHeld(struct: Target, name: string, token: number): boolean {
    const field = struct.fields.get(name)
    const target = field && chooseTarget(field, this.#tokens, token)
    if (target) this.#visit(target, token)
    return target !== undefined
  }

  #missedIn({ column }: Target): Sighting {
    const sighting = this.#missed.get(column.id) ?? new Sighting(this.#allowance)
    this.#missed.set(column.id, sighting)
    return sighting
  }

  /** A shape with just what is to be added within this column. */
  #growth(target: Target, room: Room): Shape | undefined {
    if (target.item) {
      const item = this.#growth(target.item, room)
      if (target.type === 'list') return item && { kind: 'list', element: item }
      return item && { kind: 'map', key: 'string', value: item }
    }
    if (target.type !== 'struct') return undefined
    const grown = [...target.fields.values()].flatMap(({ name, targets }) =>
      targets.flatMap((child) => {
        const type = this.#growth(child, room)
        return type ? [{ name, type }] : []
      }),
    )
    const added = this.#missedIn(target).fields(
      MAX_NESTED_FIELDS - target.fields.size,
      target.fields,
    )
    const fields = [...grown, ...within(added, room)]
    return fields.length > 0 ? { kind: 'struct', fields } : undefined
  }
}

interface Room {
  columns: number
}

/** As much of the fields as there is room for. */
function within(fields: readonly ShapeField[], room: Room): ShapeField[] {
  return fields.flatMap(({ name, type }) => {
    const kept = trimmed(type, room)
    return kept ? [{ name, type: kept }] : []
  })
}

function trimmed(shape: Shape, room: Room): Shape | undefined {
  if (room.columns-- <= 0) return undefined
  if (typeof shape === 'string') return shape
  if (shape.kind === 'struct') return { ...shape, fields: within(shape.fields, room) }
  if (shape.kind === 'list') {
    const element = trimmed(shape.element, room)
    return element && { ...shape, element }
  }
  room.columns--
  const value = trimmed(shape.value, room)
  return value && { ...shape, value }
}
