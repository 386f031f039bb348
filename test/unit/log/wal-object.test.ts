// A WAL object describes itself, and notices damage.
import { crc32c } from '@node-rs/crc32'
import { expect, test } from 'vitest'
import {
  decodeWalHeader,
  encodeWalObject,
  readWalSection,
  type WalSection,
  walHeaderBytes,
} from '../../../schemas/wal/object.ts'

const SECTIONS: WalSection[] = [
  {
    topicId: 'a',
    partition: 7,
    kind: 'produced',
    chunks: [Buffer.from('1234'), Buffer.from('56789')],
  },
  { topicId: 'bb', partition: 0, kind: 'mirrored', chunks: [Buffer.from('xyz')] },
]
const encoded = (): Buffer => Buffer.concat(encodeWalObject(SECTIONS, 1234).chunks)

function readEverything(object: Buffer): string[] {
  return decodeWalHeader(object).sections.map((entry) => String(readWalSection(object, entry)))
}

test('lists each section with its place and the standard CRC32C', () => {
  const { createdMs, sections } = decodeWalHeader(encoded())
  expect(createdMs).toBe(1234)
  expect(sections).toMatchObject([
    { topicId: 'a', partition: 7, kind: 'produced', position: 65, sizeBytes: 9, crc: 0xe3069283 },
    { topicId: 'bb', partition: 0, kind: 'mirrored', position: 74, sizeBytes: 3 },
  ])
  expect(readEverything(encoded())).toEqual(['123456789', 'xyz'])
})

test('refuses an object with any byte changed, or cut short anywhere', () => {
  for (let index = 0; index < encoded().length; index++) {
    const damaged = encoded()
    damaged.writeUInt8(damaged.readUInt8(index) ^ 0x10, index)
    expect(() => readEverything(damaged)).toThrow(/^The WAL object/)
    expect(() => readEverything(encoded().subarray(0, index))).toThrow(/^The WAL object/)
  }
})

test('names a version that it does not know', () => {
  const newer = encoded()
  newer.writeUInt16BE(2, 4)
  expect(() => decodeWalHeader(newer)).toThrow('has a damaged header')
  const crcAt = walHeaderBytes(newer) - 4
  newer.writeUInt32BE(crc32c(newer.subarray(0, crcAt)), crcAt)
  expect(() => decodeWalHeader(newer)).toThrow(/version 2.*Upgrade/)
})
