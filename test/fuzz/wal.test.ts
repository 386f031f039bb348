// Mutated WAL objects are read or refused, as recovery reads them: without the database.
import { crc32c } from '@node-rs/crc32'
import { expect, test } from 'vitest'
import { decodeWalHeader, encodeWalObject, readWalSection } from '../../schemas/wal/object.ts'
import { batch } from '../unit/log/batches.ts'
import { fuzz } from './fuzzer.ts'

const HEADER_SIZE_AT = 6
const BATCHES = [batch(['a', 'b']), batch(['c'])]
const { chunks } = encodeWalObject(
  [
    { topicId: 'orders', partition: 7, kind: 'produced', chunks: BATCHES.slice(0, 1) },
    { topicId: 'payments', partition: 0, kind: 'mirrored', chunks: BATCHES.slice(1) },
  ],
  1234,
)
const seeds = [Buffer.concat(chunks)]

function sectionsOf(object: Buffer): Buffer[] {
  return decodeWalHeader(object).sections.map((entry) => readWalSection(object, entry))
}

test('what is read is what was written', () =>
  fuzz({ seeds, parse: (object) => expect(sectionsOf(object)).toEqual(BATCHES) }))

test('a spoiled header under a good CRC', () =>
  fuzz({
    seeds,
    parse(object) {
      const end = object.length < HEADER_SIZE_AT + 4 ? 0 : object.readUInt32BE(HEADER_SIZE_AT)
      if (end >= 4 && end <= object.length) {
        object.writeUInt32BE(crc32c(object.subarray(0, end - 4)), end - 4)
      }
      return sectionsOf(object)
    },
  }))
