// Extreme schemas and values replay like any others, without an outsized allocation.
import { beforeAll, expect, test } from 'vitest'
import { initCompression } from '../../schemas/kafka/compression.ts'
import { EXTREMES } from './extreme-values.ts'
import { roundTrip } from './round-trip.ts'

const MAX_GROWTH_KIB = 384 * 1024

beforeAll(initCompression)

test.each(Object.entries(EXTREMES))('%s', (_name, make) => {
  const [schema, value] = make()
  const peakBefore = process.resourceUsage().maxRSS
  roundTrip(schema, [value])
  expect(process.resourceUsage().maxRSS - peakBefore).toBeLessThan(MAX_GROWTH_KIB)
})
