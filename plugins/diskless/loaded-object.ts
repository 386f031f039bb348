// A WAL object in memory, or part of one, and what of it is damaged.
//
// A batch's CRC leaves out its base offset and leader epoch. A produced batch gets both from the
// offset map. A mirrored one keeps its own, so its section's CRC in the object's header is checked.
import { crc32c } from '@node-rs/crc32'
import { isKind } from '../../schemas/errors.ts'
import { decodeWalHeader, type WalSectionEntry, walHeaderBytes } from '../../schemas/wal/object.ts'
import type { WalExtent } from '../offset-map/service.ts'
import type { ByteRange, ObjectStore } from '../storage/service.ts'
import { damaged, placeBatches } from './batches.ts'
import { ChunkedBytes } from './chunked-bytes.ts'

/** Holds a header of over a thousand sections. */
const FIRST_READ_BYTES = 64 * 1024
const EVERYTHING: ByteRange = { position: 0, sizeBytes: Number.POSITIVE_INFINITY }

type Readable = Pick<ObjectStore, 'get'>

export class LoadedObject {
  readonly bytes: ChunkedBytes
  readonly #damage: readonly ByteRange[]

  constructor(bytes: ChunkedBytes, damage: readonly ByteRange[] = []) {
    this.bytes = bytes
    this.#damage = damage
  }

  batchesOf(extent: WalExtent): Buffer {
    if (isMirrored(extent) && this.#damage.some((range) => overlap(range, extent.range))) {
      throw damaged(extent)
    }
    return placeBatches(extent, this.bytes.copy(extent.range))
  }
}

export async function loadWhole(wal: Readable, key: string): Promise<LoadedObject> {
  const bytes = await wal.get(key)
  return checked(bytes, 0, mirroredSections(bytes))
}

/** With one ranged GET, after one of the header if any of the extents is mirrored. */
export async function loadCovering(
  wal: Readable,
  key: string,
  extents: readonly WalExtent[],
): Promise<LoadedObject> {
  const wanted = covering(extents.map(({ range }) => range))
  const all = extents.some(isMirrored) ? mirroredSections(await headOf(wal, key, wanted)) : []
  const sections = all?.filter((section) => overlap(section, wanted))
  const range = covering([wanted, ...(sections ?? [])])
  return checked(await wal.get(key, range), range.position, sections)
}

async function headOf(wal: Readable, key: string, before: ByteRange): Promise<Buffer> {
  const first = (sizeBytes: number): Promise<Buffer> =>
    wal.get(key, { position: 0, sizeBytes: Math.min(sizeBytes, before.position) })
  const head = await first(FIRST_READ_BYTES)
  return walHeaderBytes(head) > head.length ? first(walHeaderBytes(head)) : head
}

/** Undefined if the header is damaged, which costs no produced batch. A newer version throws. */
function mirroredSections(head: Buffer): WalSectionEntry[] | undefined {
  try {
    return decodeWalHeader(head).sections.filter(({ kind }) => kind === 'mirrored')
  } catch (error) {
    if (isKind(error, 'corrupt')) return undefined
    throw error
  }
}

/** `bytes` begin at `start` in their object. */
function checked(bytes: Buffer, start: number, sections?: WalSectionEntry[]): LoadedObject {
  const damage = sections?.filter(
    ({ position, sizeBytes, crc }) =>
      crc32c(bytes.subarray(position - start, position - start + sizeBytes)) !== crc,
  )
  return new LoadedObject(new ChunkedBytes([bytes], start), damage ?? [EVERYTHING])
}

function isMirrored(extent: WalExtent): boolean {
  return extent.leaderEpoch === undefined
}

function overlap(one: ByteRange, other: ByteRange): boolean {
  return one.position < endOf(other) && other.position < endOf(one)
}

function covering(ranges: readonly ByteRange[]): ByteRange {
  const position = ranges.reduce((least, one) => Math.min(least, one.position), Infinity)
  const end = ranges.reduce((most, one) => Math.max(most, endOf(one)), 0)
  return { position, sizeBytes: end - position }
}

function endOf({ position, sizeBytes }: ByteRange): number {
  return position + sizeBytes
}
