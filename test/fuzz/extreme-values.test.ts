// Extreme schemas and values replay like any others, without an outsized allocation.
import { beforeAll, expect, test } from 'vitest'
import { initCompression } from '../../schemas/kafka/compression.ts'
import { codecFor } from '../../schemas/values/formats.ts'
import { EXTREMES } from './extreme-values.ts'
import { roundTrip, schemaOf } from './round-trip.ts'

const MAX_GROWTH_KIB = 384 * 1024

beforeAll(initCompression)

test.each(Object.entries(EXTREMES))('%s', (_name, make) => {
  const [schema, value] = make()
  const peakBefore = process.resourceUsage().maxRSS
  roundTrip(schema, [value])
  expect(process.resourceUsage().maxRSS - peakBefore).toBeLessThan(MAX_GROWTH_KIB)
})

test('a repeated field number is refused, though the library does not look for it', () => {
  const schema = schemaOf('PROTOBUF', 'syntax = "proto3"; message M { int32 a = 1; string b = 1; }')
  expect(() => codecFor(schema)).toThrow('repeated name or number')
})
