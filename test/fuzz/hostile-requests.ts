// Well-formed requests about a scene, with hostile values in some fields or with one very long list.
import { type Api, type FieldSpec, type PrimitiveType, ZERO_UUID } from '../../schemas/kafka/api.ts'
import type { Dice } from '../support/dice.ts'
import type { Scene } from './scene.ts'

function edgesOf(bits: bigint): bigint[] {
  const limit = 2n ** (bits - 1n)
  const inner = [-3n, -2n, -1n, 0n, 1n, 2n, 3n, 4n, 32n, 10_000n, 2n ** 31n, 2n ** 53n + 1n]
  return [-limit, limit - 2n, limit - 1n, ...inner.filter((value) => value < limit)]
}

const BYTES = [0, 1, 61, 2 ** 20 + 1].flatMap((size) =>
  [0, 0xff].map((fill) => Buffer.alloc(size, fill)),
)
const HOSTILE: Readonly<Record<PrimitiveType, readonly unknown[]>> = {
  bool: [false, true],
  int8: edgesOf(8n).map(Number),
  int16: edgesOf(16n).map(Number),
  uint16: [0, 65_535],
  int32: edgesOf(32n).map(Number),
  int64: edgesOf(64n),
  float64: [Number.NaN, Number.POSITIVE_INFINITY, -1],
  uuid: [ZERO_UUID, 'AAAAAAAAAAAAAAAAAAAAAQ', '_____________________w'],
  string: [
    ...['', ' ', '.', '..', '../a', '*', '%', "'", '"', '\\', '\0', 'a\nb', '💳', '-1', '1e999'],
    ...['__proto__', 'constructor', 'toString', '__consumer_offsets', '(a*)*(b{999}){999}'],
    ...[249, 250, 512, 513, 2049, 32_767].map((length) => 'x'.repeat(length)),
  ],
  bytes: BYTES,
  records: BYTES,
}

/** Chooses a field's value. `usual` makes what a good request has, or one element of that. */
type Choose = (field: FieldSpec, usual: () => unknown) => unknown

const covers = (version: number, from = 0, to = version): boolean =>
  version >= from && version <= to

function fieldsIn(fields: readonly FieldSpec[], version: number): FieldSpec[] {
  return fields.filter(({ from, to }) => covers(version, from, to))
}

export class Requests {
  readonly #api: Api
  readonly #scene: Scene

  constructor(api: Api, scene: Scene) {
    this.#api = api
    this.#scene = scene
  }

  /** Most fields stay good, so that a handler gets far before it meets a hostile one. */
  hostile(version: number, dice: Dice): object {
    const rarity = dice.pick([2, 5, 10])
    return this.#struct(this.#api.request, version, (field, usual) => {
      const { type, array, nullable } = field
      const mayBeNull = nullable !== undefined && covers(version, ...nullable)
      if (mayBeNull && dice.oneIn(2 * rarity)) return null
      const one = (): unknown =>
        typeof type === 'string' && dice.oneIn(rarity) ? dice.pick(HOSTILE[type]) : usual()
      if (!array) return one()
      const length = dice.oneIn(rarity) ? dice.pick([0, 2, 3]) : 1
      return this.#list(Array.from({ length }, one), field)
    })
  }

  lists(version: number, fields = this.#api.request): FieldSpec[] {
    return fieldsIn(fields, version).flatMap((field) => [
      ...(field.array ? [field] : []),
      ...(typeof field.type === 'string' ? [] : this.lists(version, field.type)),
    ])
  }

  /** The list's elements are all the same good one, or each has names and numbers of its own. */
  flood(version: number, list: FieldSpec, count: number, isVaried: boolean): object {
    let index = 0
    return this.#struct(this.#api.request, version, (field, usual) => {
      const one = (): unknown => (isVaried && index > 0 ? varied(field, usual(), index) : usual())
      if (field !== list) return field.array ? this.#list([one()], field) : one()
      const elements = []
      for (; index < count; index++) elements.push(one())
      index = 0
      return this.#list(elements, field)
    })
  }

  /** A scene's null stands for the whole list. */
  #list(elements: unknown[], { nullable }: FieldSpec): unknown[] | null {
    return nullable && elements.includes(null) ? null : elements
  }

  #struct(fields: readonly FieldSpec[], version: number, choose: Choose): object {
    const entries = fieldsIn(fields, version).map((field) => {
      const { type } = field
      const usual = (): unknown =>
        typeof type === 'string' ? this.#usual(field, type) : this.#struct(type, version, choose)
      return [field.name, choose(field, usual)]
    })
    return Object.fromEntries(entries)
  }

  /** Nothing leaves a field to its default, which a list's element lacks. */
  #usual({ name, array }: FieldSpec, type: PrimitiveType): unknown {
    const own = `${this.#api.name}.${name}`
    const value = this.#scene[own in this.#scene ? own : name]
    const [example] = HOSTILE[type]
    if (value === null || typeof value === typeof example) return value
    if (!array) return undefined
    return type === 'string' ? this.#scene.topic : type === 'int64' ? 0n : 0
  }
}

function varied({ type }: FieldSpec, usual: unknown, index: number): unknown {
  if (type === 'string') return `${usual ?? ''}${index}`
  if (type === 'uuid') return Buffer.from(String(index).padStart(16)).toString('base64url')
  return type === 'int32' ? index : usual
}
