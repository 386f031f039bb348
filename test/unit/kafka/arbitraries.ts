// Arbitrary bodies of Kafka messages.
import fc from 'fast-check'
import type { Api, FieldSpec, PrimitiveType } from '../../../schemas/kafka/codec.ts'

export const bytes = (sizes = {}) => fc.uint8Array(sizes).map((array) => Buffer.from(array))
const PRIMITIVES: Record<PrimitiveType, fc.Arbitrary<unknown>> = {
  bool: fc.boolean(),
  int8: fc.integer({ min: -128, max: 127 }),
  // In ApiVersions, error 35 changes the form of the response.
  int16: fc.integer({ min: -32_768, max: 32_767 }).filter((value) => value !== 35),
  uint16: fc.nat(65_535),
  int32: fc.integer(),
  int64: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  float64: fc.double({ noNaN: true }),
  uuid: bytes({ minLength: 16, maxLength: 16 }).map((id) => id.toString('base64url')),
  string: fc.constantFrom('', 'orders', 'żółć 💳', 'x'.repeat(200)),
  bytes: bytes(),
  records: bytes(),
}

export function struct(
  specs: readonly FieldSpec[],
  version: number,
  api: Api,
): fc.Arbitrary<object> {
  const covers = (from = 0, to = version): boolean => version >= from && version <= to
  const fields: Record<string, fc.Arbitrary<unknown>> = {}
  for (const { name, type, array, from, to, nullable } of specs) {
    if (!covers(from, to)) continue
    const element = typeof type === 'string' ? PRIMITIVES[type] : struct(type, version, api)
    const value = array ? fc.array(element, { maxLength: 2 }) : element
    fields[name] = nullable && covers(...nullable) ? fc.option(value) : value
  }
  if (version >= api.flexibleFrom) fields.unknownTags = bytes().map((data) => [{ tag: 300, data }])
  return fc.record(fields, { noNullPrototype: true })
}
