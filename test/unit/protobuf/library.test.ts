// What we rely on in protobufjs, whose private index of field numbers we switch off while it parses.
import { expect, test } from 'vitest'
import { parseProto, protobufjs } from '../../../schemas/values/protobuf/library.ts'
import { parseProtobuf } from '../../../schemas/values/protobuf/schema.ts'

const REPEATING = 'syntax = "proto3"; message M { int32 a = 1; string b = 1; }'

const link = (text: string) => parseProtobuf({ type: 'PROTOBUF', text, references: [] })

test('the index is off, and our linker finds a repeated number instead', () => {
  expect(parseProto(REPEATING).root.lookupType('M').fieldsArray).toHaveLength(2)
  expect(() => link(REPEATING)).toThrow('repeated name or number')
})

test("the library's other users have the index again, even after a failure", () => {
  expect(() => parseProto('message {')).toThrow('illegal')
  expect(() => protobufjs().parse(REPEATING)).toThrow('duplicate id 1')
})

test('an extension in the same file is no field of its message', () => {
  const { messages } = link(`syntax = "proto2";
    message M { optional int32 a = 1; extensions 100 to 199; }
    extend M { optional int32 b = 100; }`)
  expect(messages[0]?.fields.map(({ name }) => name)).toEqual(['a'])
})
