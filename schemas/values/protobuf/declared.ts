// What one Protobuf file declares, read from its text or from a base64 FileDescriptorProto.
import type protobuf from 'protobufjs'
import { descriptors, parseProto, protobufjs } from './library.ts'

export interface DeclaredField {
  readonly name: string
  readonly number: number
  /** A scalar's keyword, or a name as the file spells it. */
  readonly type: string
  readonly isRepeated: boolean
  readonly isGroup?: boolean
  readonly packed?: boolean | undefined
  /** A proto3 `optional` is a oneof of its own. */
  readonly oneof?: string | undefined
  /** Only for `map<key, type>` in text. */
  readonly keyType?: string | undefined
  readonly doc?: string | undefined
}

export interface DeclaredScope {
  /** A message's own name, or a file's package. */
  readonly name: string
  /** In the order that message indexes count. */
  readonly messages: readonly DeclaredMessage[]
  readonly enums: readonly { name: string; values: readonly (readonly [string, number])[] }[]
}

export interface DeclaredMessage extends DeclaredScope {
  readonly fields: readonly DeclaredField[]
  readonly isMapEntry: boolean
}

export interface DeclaredFile extends DeclaredScope {
  readonly syntax: string
}

export function readFile(text: string): DeclaredFile {
  const trimmed = text.trim()
  const isBase64 = trimmed !== '' && !/[^A-Za-z0-9+/=\r\n]/.test(trimmed)
  return isBase64 ? fromDescriptor(Buffer.from(trimmed, 'base64')) : fromText(trimmed)
}

/** The files that the text of one names. */
export function importsOf(text: string): string[] {
  const { imports = [], weakImports = [] } = parseProto(withoutBlockOptions(text))
  return [...imports, ...weakImports]
}

/** The library only parses: resolving there would compile code from the schema's names. */
function fromText(text: string): DeclaredFile {
  const { root, package: name = '' } = parseProto(withoutBlockOptions(text))
  return { name, syntax: syntaxOf(text), ...textScope(name ? root.define(name) : root) }
}

/** A string, a comment, or any other single mark that matters here. */
const LEXEME =
  /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|=\s*\{|[{}]/g

/** Empties every `option = {...}`. None affects the encoding, and the library refuses legal ones. */
function withoutBlockOptions(text: string): string {
  let kept = ''
  let from = 0
  let depth = 0
  for (const { 0: lexeme, index } of text.matchAll(LEXEME)) {
    if (depth === 0 && lexeme.startsWith('=')) {
      kept += text.slice(from, index + lexeme.length)
      from = index + lexeme.length
      depth = 1
    } else if (depth > 0 && lexeme === '{') depth++
    else if (depth > 0 && lexeme === '}' && --depth === 0) {
      // Errors name a line, so the line breaks stay.
      kept += text.slice(from, index).replace(/[^\n]/g, '')
      from = index
    }
  }
  return kept + text.slice(from)
}

function syntaxOf(text: string): string {
  const tokens = protobufjs().tokenize(text, false)
  const [keyword, , , value] = Array.from({ length: 4 }, () => tokens.next())
  if (keyword === 'edition') return 'editions'
  return keyword === 'syntax' && value ? value : 'proto2'
}

function textScope({ nestedArray }: protobuf.NamespaceBase): Omit<DeclaredScope, 'name'> {
  return {
    messages: nestedArray
      .filter((item) => item instanceof protobufjs().Type)
      .map((type) => ({
        name: type.name,
        fields: type.fieldsArray.map((field) => textField(field, type)),
        isMapEntry: type.options?.map_entry === true,
        ...textScope(type),
      })),
    enums: nestedArray
      .filter((item) => item instanceof protobufjs().Enum)
      .map(({ name, values }) => ({ name, values: Object.entries(values) })),
  }
}

function textField(field: protobuf.Field, owner: protobuf.Type): DeclaredField {
  const nested = owner.nested?.[field.type]
  const isGroup = nested instanceof protobufjs().Type && 'group' in nested && nested.group === true
  return {
    name: isGroup ? field.name.toLowerCase() : field.name,
    number: field.id,
    type: field.type,
    isRepeated: field.repeated,
    isGroup,
    packed: field.options?.packed,
    oneof: field.partOf?.name,
    keyType: field instanceof protobufjs().MapField ? field.keyType : undefined,
    doc: field.comment ?? undefined,
  }
}

interface FieldProto {
  readonly name?: string
  readonly number?: number
  readonly label?: string
  readonly type?: string
  readonly typeName?: string
  readonly oneofIndex?: number
  readonly options?: { readonly packed?: boolean }
}

interface ScopeProto {
  readonly name?: string
  readonly package?: string
  readonly syntax?: string
  readonly field?: readonly FieldProto[]
  readonly messageType?: readonly ScopeProto[]
  readonly nestedType?: readonly ScopeProto[]
  readonly enumType?: readonly { name?: string; value?: { name?: string; number?: number }[] }[]
  readonly options?: { readonly mapEntry?: boolean }
}

function fromDescriptor(bytes: Buffer): DeclaredFile {
  const type = descriptors().FileDescriptorProto
  const file: ScopeProto = type.toObject(type.decode(bytes), { enums: String })
  return { name: file.package ?? '', syntax: file.syntax || 'proto2', ...descriptorScope(file) }
}

function descriptorScope(scope: ScopeProto): Omit<DeclaredScope, 'name'> {
  return {
    messages: (scope.messageType ?? scope.nestedType ?? []).map((message) => ({
      name: message.name ?? '',
      fields: (message.field ?? []).map(descriptorField),
      isMapEntry: message.options?.mapEntry === true,
      ...descriptorScope(message),
    })),
    enums: (scope.enumType ?? []).map(({ name = '', value = [] }) => ({
      name,
      values: value.map((item) => [item.name ?? '', item.number ?? 0] as const),
    })),
  }
}

function descriptorField(field: FieldProto): DeclaredField {
  return {
    name: field.name ?? '',
    number: field.number ?? 0,
    type: field.typeName || String(field.type).replace('TYPE_', '').toLowerCase(),
    isRepeated: field.label === 'LABEL_REPEATED',
    isGroup: field.type === 'TYPE_GROUP',
    packed: field.options?.packed,
    oneof: field.oneofIndex?.toString(),
  }
}
