// Loads protobufjs when it is first needed, which most workers never do: it slows their start.
import { createRequire } from 'node:module'

const load = createRequire(import.meta.url)

export function protobufjs(): typeof import('protobufjs') {
  return load('protobufjs')
}

export function descriptors(): typeof import('protobufjs/ext/descriptor/index.js') {
  return load('protobufjs/ext/descriptor/index.js')
}
