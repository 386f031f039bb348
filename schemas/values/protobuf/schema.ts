// Links a Protobuf file and its references into a graph of types, with one name scope.
import { IcebridgeError, messageOf } from '../../errors.ts'
import { MAX_FULL_NAME_LENGTH, type WriterSchema } from '../format.ts'
import { BUILT_IN_FILES } from './built-in.ts'
import { type DeclaredField, type DeclaredFile, type DeclaredScope, readFile } from './declared.ts'
import { enumScalar, SCALARS, type Scalar } from './scalars.ts'
import { tagOf, Wire } from './wire.ts'

const MAX_FIELD_NUMBER = 2 ** 29 - 1
const NOT_KEYS = ['float', 'double', 'bytes']

export interface Field {
  readonly name: string
  readonly number: number
  readonly doc: string | undefined
  /** A map's is its entry. */
  readonly type: Scalar | Message
  /** An `implicit` field is left out when it is zero. An `entry` is a map's key or value. */
  readonly rule: 'implicit' | 'optional' | 'entry' | 'repeated' | 'map'
  readonly oneof: string | undefined
  /** The tag of a single value. */
  readonly tag: number
  /** The tag of a packed run, if the field can have one. */
  readonly packedTag: number | undefined
  /** Which of the two the schema asks for. */
  readonly usualTag: number
}

export interface Message {
  readonly name: string
  readonly isMapEntry: boolean
  /** In the order of declaration. */
  readonly fields: Field[]
  readonly byTag: Map<number, Field>
  readonly byName: Map<string, Field>
  readonly nested: readonly Message[]
}

export interface Schema {
  /** The top-level messages of the file itself. */
  readonly messages: readonly Message[]
  readonly types: ReadonlyMap<string, Scalar | Message>
}

export function isMessage(type: Scalar | Message): type is Message {
  return 'fields' in type
}

let builtIn: readonly DeclaredFile[] | undefined

export function parseProtobuf({ text, references }: WriterSchema): Schema {
  builtIn ??= BUILT_IN_FILES.map(readFile)
  const linker = new Linker()
  try {
    for (const file of builtIn) linker.add(file)
    for (const reference of references) linker.add(readFile(reference.text))
    const messages = linker.add(readFile(text))
    if (messages.length === 0) throw new Error('it declares no message')
    return { messages, types: linker.link(messages) }
  } catch (cause) {
    const message = `The Protobuf schema cannot be used: ${messageOf(cause).slice(0, 200)}.`
    throw new IcebridgeError('invalid', message, { cause })
  }
}

function fullName(prefix: string, name: string): string {
  if (prefix.length + name.length <= MAX_FULL_NAME_LENGTH) return prefix + name
  throw new Error(`a full name has over ${MAX_FULL_NAME_LENGTH} characters`)
}

function newMessage(name: string, isMapEntry: boolean, nested: readonly Message[] = []): Message {
  return { name, isMapEntry, fields: [], byTag: new Map(), byName: new Map(), nested }
}

class Linker {
  readonly #types = new Map<string, Scalar | Message>()
  readonly #unlinked = new Map<Message, { fields: readonly DeclaredField[]; syntax: string }>()

  add(file: DeclaredFile): Message[] {
    return this.#declare(file, file.name ? `${file.name}.` : '', file.syntax)
  }

  /** Only what these messages use must be defined: a reference may hold options that we lack. */
  link(messages: readonly Message[]): Map<string, Scalar | Message> {
    const reached = new Set(messages)
    for (const message of reached) {
      const { fields = [], syntax = 'proto3' } = this.#unlinked.get(message) ?? {}
      if (syntax !== 'proto2' && syntax !== 'proto3') throw new Error('it is not proto2 or proto3')
      for (const field of fields) addField(message, this.#field(field, message, syntax))
      if (message.isMapEntry) checkEntry(message)
      for (const inner of message.nested) reached.add(inner)
      for (const { type } of message.fields) if (isMessage(type)) reached.add(type)
    }
    const isLinked = (type: Scalar | Message): boolean => !isMessage(type) || reached.has(type)
    return new Map([...this.#types].filter(([, type]) => isLinked(type)))
  }

  #declare(scope: DeclaredScope, prefix: string, syntax: string): Message[] {
    for (const { name, values } of scope.enums) {
      const full = fullName(prefix, name)
      this.#types.set(full, this.#wellKnown(full) ?? enumScalar(values))
    }
    return scope.messages.map((declared) => {
      const name = fullName(prefix, declared.name)
      const known = this.#wellKnown(name)
      if (known && isMessage(known)) return known
      const nested = this.#declare(declared, `${name}.`, syntax)
      const message = newMessage(name, declared.isMapEntry, nested)
      this.#types.set(name, message)
      this.#unlinked.set(message, { fields: declared.fields, syntax })
      return message
    })
  }

  /** These are known by name, so a file may not give them other fields. */
  #wellKnown(name: string): Scalar | Message | undefined {
    return name.startsWith('google.protobuf.') ? this.#types.get(name) : undefined
  }

  #field(declared: DeclaredField, owner: Message, syntax: string): Field {
    const { name, number, doc, oneof, keyType, isGroup } = declared
    const type = keyType ? this.#entry(declared, keyType, owner) : this.#find(declared.type, owner)
    const messageWire = isGroup ? Wire.startGroup : Wire.sized
    const wire = isMessage(type) ? messageWire : type.wire
    const isRepeated = declared.isRepeated || keyType !== undefined
    const hasPresence = syntax === 'proto2' || oneof !== undefined || isMessage(type)
    let rule: Field['rule'] = hasPresence ? 'optional' : 'implicit'
    if (isRepeated) rule = isMessage(type) && type.isMapEntry ? 'map' : 'repeated'
    else if (owner.isMapEntry) rule = 'entry'
    const tag = tagOf(number, wire)
    const canPack = isRepeated && !isMessage(type) && wire !== Wire.sized
    const packedTag = canPack ? tagOf(number, Wire.sized) : undefined
    const usualTag = (declared.packed ?? syntax === 'proto3') ? (packedTag ?? tag) : tag
    return { name, number, doc, type, rule, oneof, tag, packedTag, usualTag }
  }

  #entry({ name, type }: DeclaredField, keyType: string, owner: Message): Message {
    const entry = newMessage(`${owner.name}.${name}`, true)
    const fields = [
      { name: 'key', number: 1, type: keyType, isRepeated: false },
      { name: 'value', number: 2, type, isRepeated: false },
    ]
    this.#unlinked.set(entry, { fields, syntax: 'proto3' })
    return entry
  }

  /** Looks from the innermost scope outwards. */
  #find(name: string, owner: Message): Scalar | Message {
    const scalar = SCALARS.get(name)
    if (scalar) return scalar
    const scope = name.startsWith('.') ? [] : owner.name.split('.')
    for (let depth = scope.length; depth >= 0; depth--) {
      const type = this.#types.get([...scope.slice(0, depth), name.replace(/^\./, '')].join('.'))
      if (type) return type
    }
    throw new Error(`the type ${name} is not defined`)
  }
}

function addField(message: Message, field: Field): void {
  const isTaken = Object.values(Wire).some((wire) => message.byTag.has(tagOf(field.number, wire)))
  const isLegal = field.number >= 1 && field.number <= MAX_FIELD_NUMBER && /^\w+$/.test(field.name)
  if (isTaken || !isLegal || message.byName.has(field.name)) {
    throw new Error(`${message.name}.${field.name} has a bad or repeated name or number`)
  }
  message.fields.push(field)
  message.byName.set(field.name, field)
  message.byTag.set(field.tag, field).set(field.packedTag ?? field.tag, field)
}

function checkEntry({ name, fields }: Message): void {
  const [key, value] = fields
  const isKey = key && !isMessage(key.type) && !NOT_KEYS.some((it) => SCALARS.get(it) === key.type)
  const isPair = fields.length === 2 && key?.number === 1 && value?.number === 2
  if (!isKey || !isPair || fields.some(({ rule, oneof }) => rule !== 'entry' || oneof)) {
    throw new Error(`${name} is not a map's entry`)
  }
}

export function entryOf({ type }: Field): { entry: Message; key: Field; value: Field } {
  const entry = type as Message
  const [key, value] = entry.fields as [Field, Field]
  return { entry, key, value }
}
