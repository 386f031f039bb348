// Mutated record batches are refused with a code, or stored in a form that reads back.
import { describe, expect, test } from 'vitest'
import {
  BATCH_HEADER_BYTES,
  BATCH_PREFIX_BYTES,
  BatchField,
  hasValidCrc,
  splitBatches,
  writeCrc,
} from '../../schemas/kafka/batch.ts'
import {
  COMPRESSIONS,
  compress,
  initCompression,
  MAX_DECOMPRESSED_BYTES,
} from '../../schemas/kafka/compression.ts'
import { encodeMarker, readVerdict } from '../../schemas/kafka/marker.ts'
import { decodeRecords, encodeRecords } from '../../schemas/kafka/records.ts'
import { validateBatch } from '../../schemas/kafka/validate-batch.ts'
import { altered, BATCH_CASES, sample, TIME, TOPICS } from '../unit/kafka/batch-cases.ts'
import { fuzz } from './fuzzer.ts'

await initCompression()

const RULES = { ...TOPICS.plain, maxBatchBytes: 2 ** 20, nowMs: TIME }
/** A few bytes may rightly inflate to the limit, and a codec may copy its output once. */
const INFLATION_BYTES = 3 * MAX_DECOMPRESSED_BYTES

/** With the length and the CRC mended, so that a mutation reaches what lies behind them. */
function sealed(batch: Buffer): Buffer {
  if (batch.length < BATCH_HEADER_BYTES) return batch
  batch.writeInt32BE(batch.length - BATCH_PREFIX_BYTES, BatchField.length)
  writeCrc(batch)
  return batch
}

function produce(records: Buffer): void {
  // Not even an IcebridgeError may escape from here.
  expect(() => {
    const verdict = validateBatch(records, RULES)
    if (!verdict.ok) return
    expect(hasValidCrc(verdict.batch)).toBe(true)
    const offsets = decodeRecords(verdict.batch).map(({ offset }) => Number(offset))
    expect(offsets).toEqual([...Array(verdict.header.recordCount).keys()])
  }).not.toThrow()
}

describe.for(COMPRESSIONS)('%s', (compression) => {
  const seeds = BATCH_CASES.filter(({ verdict }) => verdict === 'NONE')
    .map(({ records }) => records())
    .filter((batch) => COMPRESSIONS[batch.readUInt8(BatchField.attributes + 1) & 7] === compression)
  const target = { seeds, spareBytes: INFLATION_BYTES }

  test('as it arrives', () => fuzz({ ...target, parse: produce }))

  test('under a good CRC', () => fuzz({ ...target, parse: (batch) => produce(sealed(batch)) }))

  test('with spoiled records inside sound compression', async () => {
    const headers = [{ key: 'trace', value: Buffer.from('1') }]
    const keyed = { timestamp: TIME, key: Buffer.from('k'), value: null, headers }
    const batches = [sample(), encodeRecords([keyed, { ...keyed, timestamp: -1n }, keyed])]
    await fuzz({
      seeds: batches.map((batch) => batch.subarray(BATCH_HEADER_BYTES)),
      parse: (body) =>
        produce(altered(sample(), { compression }, () => compress(compression, body))),
    })
  })

  test('as a fetch from Kafka gives it, unvalidated', () =>
    fuzz({ ...target, parse: (bytes) => splitBatches(bytes).map((one) => decodeRecords(one)) }))
})

test('a transaction marker', () => {
  const marker = encodeMarker({ isCommit: true, coordinatorEpoch: 3 }, TIME, {})
  return fuzz({ seeds: [marker], parse: (batch) => readVerdict(sealed(batch)) })
})
