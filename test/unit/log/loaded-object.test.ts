// Damage is noticed in the parts of a stored batch that its own CRC leaves out.
import { crc32c } from '@node-rs/crc32'
import { describe, expect, test } from 'vitest'
import { loadCovering, loadWhole } from '../../../plugins/diskless/loaded-object.ts'
import type { WalExtent } from '../../../plugins/offset-map/service.ts'
import type { ByteRange } from '../../../plugins/storage/service.ts'
import { BatchField } from '../../../schemas/kafka/batch.ts'
import { encodeWalObject, type WalSection, walHeaderBytes } from '../../../schemas/wal/object.ts'
import { batch } from './batches.ts'

/** Offsets 0 and 9, behind so many sections that the header takes a second read. */
function stored(kind: WalSection['kind']): { object: Buffer; extent: WalExtent } {
  const chunks = [0n, 9n].map((baseOffset) => batch(['a'], { baseOffset, leaderEpoch: 3 }))
  const other: WalSection = { topicId: 'x'.repeat(250), partition: 0, kind, chunks: [] }
  const encoded = encodeWalObject([...Array(300).fill(other), { ...other, chunks }], 0)
  const position = encoded.positions.at(-1) ?? 0
  const range = { position, sizeBytes: encoded.sizeBytes - position }
  const placement = kind === 'mirrored' ? { endOffset: 10n } : { endOffset: 2n, leaderEpoch: 3 }
  const extent = { objectKey: 'key', partition: 0, firstOffset: 0n, range, ...placement }
  return { object: Buffer.concat(encoded.chunks), extent: extent as WalExtent }
}

describe.for([
  ['a whole object', loadWhole],
  ['a range', loadCovering],
] as const)('in %s', ([, load]) => {
  test.for([
    ['produced', 'magic', BatchField.magic],
    ['mirrored', 'base offset', BatchField.length - 1],
    ['mirrored', 'leader epoch', BatchField.leaderEpoch],
  ] as const)("a %s batch's %s", async ([kind, , at]) => {
    const { object, extent } = stored(kind)
    const get = async (_: string, range?: ByteRange): Promise<Buffer> =>
      range ? object.subarray(range.position, range.position + range.sizeBytes) : object
    const read = async () => (await load({ get }, 'key', [extent])).batchesOf(extent)
    expect(await read()).toHaveLength(extent.range.sizeBytes)
    const position = extent.range.position + at
    object.writeUInt8(object.readUInt8(position) ^ 1, position)
    await expect(read()).rejects.toMatchObject({ kind: 'corrupt' })
  })
})

test('a changed version costs no produced batch, unless the header vouches for it', async () => {
  const { object, extent } = stored('produced')
  const load = () => loadWhole({ get: async () => object }, 'key')
  object.writeUInt16BE(3, 4)
  expect((await load()).batchesOf(extent)).toHaveLength(extent.range.sizeBytes)
  const crcAt = walHeaderBytes(object) - 4
  object.writeUInt32BE(crc32c(object.subarray(0, crcAt)), crcAt)
  await expect(load()).rejects.toThrow(/version 3.*Upgrade/)
})
