// Uploads share memory one after another, and never at the same time.
import { expect, test } from 'vitest'
import { UploadBuffers } from '../../../plugins/storage/upload-buffers.ts'

const MIB = 2 ** 20
const halves = (fill: string, sizeBytes: number) => [
  Buffer.alloc(sizeBytes / 2, fill),
  Buffer.alloc(sizeBytes / 2, fill.toUpperCase()),
]

test.each([0, 10, MIB, 3 * MIB + 2, 17 * MIB])('%i bytes are joined in order', (sizeBytes) => {
  const buffers = new UploadBuffers()
  buffers.join(halves('x', 2 * MIB)).recycle()
  const chunks = halves('a', sizeBytes)
  expect(buffers.join(chunks).bytes.equals(Buffer.concat(chunks))).toBe(true)
})

test('recycled memory goes to one later upload', () => {
  const buffers = new UploadBuffers()
  const first = buffers.join(halves('a', 2 * MIB))
  const during = buffers.join(halves('b', 2 * MIB))
  first.recycle()
  const later = [buffers.join(halves('c', MIB)), buffers.join(halves('d', MIB))]
  const shares = [during, ...later].map(({ bytes }) => bytes.buffer === first.bytes.buffer)
  expect(shares).toEqual([false, true, false])
})

test("a caller's own buffer is never written to", () => {
  const buffers = new UploadBuffers()
  const own = Buffer.alloc(2 * MIB, 'a')
  buffers.join([own]).recycle()
  buffers.join(halves('b', MIB))
  expect(own.equals(Buffer.alloc(2 * MIB, 'a'))).toBe(true)
})
