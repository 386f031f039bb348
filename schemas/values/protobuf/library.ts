// Loads protobufjs when it is first needed, which most workers never do: it slows their start.
import { createRequire } from 'node:module'

const load = createRequire(import.meta.url)
const FIELD_INDEX = '_fieldsById'

export function protobufjs(): typeof import('protobufjs') {
  return load('protobufjs')
}

export function descriptors(): typeof import('protobufjs/ext/descriptor/index.js') {
  return load('protobufjs/ext/descriptor/index.js')
}

/**
 * To find a repeated number, the library indexes a message's fields anew for each one that it adds,
 * which takes minutes for a wide message. Our linker finds those too, so the index is off meanwhile.
 * So is the root's handling of what is added, which spells out every type's full name, however long,
 * and makes extensions fields. Both are private: the version is pinned, and tests show that this works.
 */
export function parseProto(text: string): import('protobufjs').IParserResult {
  const { parse, Root, Type } = protobufjs()
  const alwaysEmpty = { get: () => ({}), set: () => undefined, configurable: true }
  const root = Object.assign(new Root(), { _handleAdd: () => undefined })
  Object.defineProperty(Type.prototype, FIELD_INDEX, alwaysEmpty)
  try {
    return parse(text, root, { keepCase: true, alternateCommentMode: true })
  } finally {
    Reflect.deleteProperty(Type.prototype, FIELD_INDEX)
  }
}
