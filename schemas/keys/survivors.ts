// Which records a cleaning keeps, and the batches that are left of them.
import {
  BATCH_HEADER_BYTES,
  BATCH_PREFIX_BYTES,
  BatchField,
  NO_TIMESTAMP,
  writeCrc,
} from '../kafka/batch.ts'
import type { RecordCursor } from '../kafka/record-cursor.ts'
import { batchesOf, type InputBatch, type PartitionInput } from '../rows/input.ts'
import { type KeyMemory, LatestOffsets } from './latest-offsets.ts'

/** What a pass knows of the dirty part. Its lists are by partition number. */
export interface KeyMap {
  readonly memory: KeyMemory
  /** Below these, every key's latest offset is in the map, or its other records are gone. */
  readonly ends: number[]
  hasTombstones: boolean
  isFull: boolean
}

export interface Sieve {
  readonly map: KeyMap
  /** By partition number, the offset below which tombstones have had their time. */
  readonly expiredTo: readonly number[]
}

export interface Thinned {
  readonly batch: Buffer
  /** The places that its records had in the batch before. */
  readonly places: readonly number[]
}

/** Adds the keys at and after the map's ends, until it is full. */
export function mapKeys(map: KeyMap, input: readonly PartitionInput[]): void {
  const latest = new LatestOffsets(map.memory)
  for (const { partition, cursor } of batchesOf(input)) {
    const baseOffset = Number(cursor.header.baseOffset)
    while (cursor.next()) {
      const offset = baseOffset + cursor.offsetDelta
      if (offset < (map.ends[partition] ?? 0)) continue
      if (cursor.keyLength >= 0) {
        map.isFull = !latest.set(partition, keyOf(cursor), offset)
        if (map.isFull) return
        map.hasTombstones ||= cursor.valueLength < 0
      }
      map.ends[partition] = offset + 1
    }
  }
}

/** Returns what takes an uncompressed batch to its survivors, whose bytes stay as they are. */
export function thinnerOf({ map, expiredTo }: Sieve): (input: InputBatch) => Thinned {
  const latest = new LatestOffsets(map.memory)
  const survives = (partition: number, offset: number, cursor: RecordCursor): boolean => {
    if (offset >= (map.ends[partition] ?? 0)) return true
    // As in Kafka. Only a topic that was not always compacted has records without a key.
    if (cursor.keyLength < 0) return false
    if (cursor.valueLength < 0 && offset < (expiredTo[partition] ?? 0)) return false
    return latest.get(partition, keyOf(cursor)) <= offset
  }

  return ({ partition, batch, cursor }) => {
    const baseOffset = Number(cursor.header.baseOffset)
    const places: number[] = []
    const thinned = Buffer.allocUnsafe(batch.length)
    let sizeBytes = batch.copy(thinned, 0, 0, BATCH_HEADER_BYTES)
    let maxTimestamp = NO_TIMESTAMP
    for (let start = 0; cursor.next(); start = cursor.recordEnd) {
      if (!survives(partition, baseOffset + cursor.offsetDelta, cursor)) continue
      places.push(cursor.index)
      sizeBytes += cursor.buffer.copy(thinned, sizeBytes, start, cursor.recordEnd)
      const timestamp = cursor.timestamp()
      if (timestamp > maxTimestamp) maxTimestamp = timestamp
    }
    if (places.length === cursor.header.recordCount) return { batch, places }
    thinned.writeInt32BE(sizeBytes - BATCH_PREFIX_BYTES, BatchField.length)
    thinned.writeBigInt64BE(maxTimestamp, BatchField.maxTimestamp)
    thinned.writeInt32BE(places.length, BatchField.recordCount)
    writeCrc(thinned)
    return { batch: thinned.subarray(0, sizeBytes), places }
  }
}

function keyOf({ buffer, keyStart, keyLength }: RecordCursor): Uint8Array {
  return buffer.subarray(keyStart, keyStart + keyLength)
}
