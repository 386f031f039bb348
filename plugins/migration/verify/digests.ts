// Reduces records to their places and a hash each, which is all that a comparison needs. No I/O.
import { crc32 } from '@node-rs/crc32'
import { hasValidCrc, readBatchHeader, splitBatches } from '../../../schemas/kafka/batch.ts'
import { RecordCursor } from '../../../schemas/kafka/record-cursor.ts'
import { type Uncommitted, UncommittedFilter } from '../../../schemas/kafka/uncommitted.ts'

/** `to` is exclusive. Offsets are `number`s here, for speed: they are exact up to 2^53. */
export interface Range {
  readonly from: number
  readonly to: number
}

export interface Place {
  readonly partition: number
  readonly offset: number
}

export interface Digests {
  readonly partitions: Int32Array
  readonly offsets: Float64Array
  /** Absent where only the places are known. */
  readonly hashes?: Uint32Array
  /** Where batches begin that fail their CRC. Their records are left out. */
  readonly damaged?: readonly Place[]
  /** Of the rows that a copy table should have for these records. */
  readonly copies?: Digests
  /** In `copies` for an upsert table: the records that write or delete a key. See `packKeys`. */
  readonly keys?: Float64Array
}

export interface Run {
  readonly partition: number
  readonly batches: Uint8Array
  /** For batches that are stored without their offsets. */
  readonly firstOffset?: bigint | undefined
  /** The offsets to keep. All, if absent. */
  readonly wanted?: Range | undefined
  /** The transactions whose records are left out. */
  readonly uncommitted?: readonly Uncommitted[] | undefined
}

/** Murmur3's finalizer, so that changes to two records do not cancel out in a sum. */
function mix(seed: number, word: number): number {
  let hash = seed ^ word
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
  return (hash ^ (hash >>> 16)) >>> 0
}

export function mixWide(seed: number, whole: number): number {
  return mix(mix(seed, Math.floor(whole / 2 ** 32)), whole)
}

/**
 * A hash covers timestamp, key, value and headers, and not how records are batched or compressed.
 * It is not the CRC32C that batches and files carry, so it shares no blind spot with theirs.
 */
export function digestRuns(runs: readonly Run[], salt: number): Digests {
  const partitions: number[] = []
  const offsets: number[] = []
  const hashes: number[] = []
  const damaged: Place[] = []
  for (const { partition, batches, firstOffset, wanted, uncommitted = [] } of runs) {
    const filter = new UncommittedFilter(uncommitted)
    const { from, to } = wanted ?? { from: 0, to: Infinity }
    const bytes = Buffer.from(batches.buffer, batches.byteOffset, batches.length)
    let next = Number(firstOffset)
    for (const batch of splitBatches(bytes)) {
      const header = readBatchHeader(batch)
      const baseOffset = firstOffset === undefined ? Number(header.baseOffset) : next
      next = baseOffset + header.lastOffsetDelta + 1
      const isLeftOut =
        filter.catches({ ...header, lastOffset: BigInt(next - 1) }) || header.isControl
      if (!hasValidCrc(batch)) damaged.push({ partition, offset: Math.max(baseOffset, from) })
      else if (!isLeftOut && next > from && baseOffset < to) {
        for (const cursor = new RecordCursor(batch); cursor.next(); ) {
          const offset = baseOffset + cursor.offsetDelta
          if (offset < from || offset >= to) continue
          partitions.push(partition)
          offsets.push(offset)
          hashes.push(hashOf(cursor, salt))
        }
      }
    }
  }
  return {
    partitions: Int32Array.from(partitions),
    offsets: Float64Array.from(offsets),
    hashes: Uint32Array.from(hashes),
    damaged,
  }
}

function hashOf(cursor: RecordCursor, salt: number): number {
  const seed = mix(mixWide(salt, Number(cursor.timestamp())), cursor.keyLength)
  return crc32(cursor.buffer.subarray(cursor.keyStart, cursor.recordEnd), seed)
}
