// Finds what a `$ref` points to, among a JSON Schema and the schemas that it refers to.
import { IcebridgeError } from '../../errors.ts'
import { MAX_FULL_NAME_LENGTH, type WriterSchema } from '../format.ts'

export type Schema = Readonly<Record<string, unknown>>

/** Only lends relative names something to be relative to. Nothing is ever fetched. */
const BASE = 'schema:/'
const MAX_DEPTH = 256
const DATA_KEYWORDS = ['const', 'default', 'enum', 'examples']
const NAMING_KEYWORDS = ['properties', 'definitions', '$defs']

export function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export class References {
  readonly root: unknown
  readonly #byAddress = new Map<string, unknown>()
  readonly #baseOf = new Map<Schema, string>()

  constructor({ text, references }: WriterSchema) {
    for (const reference of references) this.#load(reference.text, addressOf(reference.name, BASE))
    this.root = this.#load(text, BASE)
  }

  /** Nothing if it points nowhere: the values then decide the type. */
  follow(from: Schema, reference: string): unknown {
    if (reference.length > MAX_FULL_NAME_LENGTH) return undefined
    const [name = '', fragment = ''] = reference.split('#')
    const address = addressOf(name, this.#baseOf.get(from) ?? BASE)
    if (fragment && !fragment.startsWith('/')) return this.#byAddress.get(`${address}#${fragment}`)
    // A registry knows a reference by the very text of the `$ref`, whatever the base.
    let found = this.#byAddress.get(address) ?? this.#byAddress.get(addressOf(name, BASE))
    for (const step of unescapeUri(fragment).split('/').slice(1)) {
      const key = step.replaceAll('~1', '/').replaceAll('~0', '~')
      found = Object.getOwnPropertyDescriptor(found ?? {}, key)?.value
    }
    return found
  }

  #load(text: string, address: string): unknown {
    let document: unknown
    try {
      document = JSON.parse(text.replace(/^\ufeff/, ''))
    } catch {
      throw new IcebridgeError('invalid', 'The JSON Schema is not JSON. Register a valid one.')
    }
    this.#byAddress.set(address, document)
    this.#index(document, address, 0)
    return document
  }

  #index(node: unknown, outerBase: string, depth: number): void {
    if (depth > MAX_DEPTH) return
    if (Array.isArray(node)) for (const item of node) this.#index(item, outerBase, depth + 1)
    if (!isSchema(node)) return
    const id = node.$id ?? node.id
    const [name = '', idAnchor] = typeof id === 'string' ? id.split('#') : []
    const base = addressOf(name, outerBase)
    const anchor = idAnchor || node.$anchor
    if (name) this.#byAddress.set(base, node)
    if (typeof anchor === 'string') this.#byAddress.set(`${base}#${anchor}`, node)
    this.#baseOf.set(node, base)
    for (const [keyword, child] of Object.entries(node)) {
      if (DATA_KEYWORDS.includes(keyword)) continue
      const isNaming = NAMING_KEYWORDS.includes(keyword) && isSchema(child)
      this.#index(isNaming ? Object.values(child) : child, base, depth + 1)
    }
  }
}

function addressOf(name: string, base: string): string {
  if (name === '') return base
  const address = URL.canParse(name, base) ? new URL(name, base).href : name
  return address.slice(0, MAX_FULL_NAME_LENGTH)
}

function unescapeUri(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}
