// Turns stored bytes into the batches that a consumer gets. No I/O.
import { IcebridgeError } from '../../schemas/errors.ts'
import {
  BATCH_MAGIC,
  BatchField,
  hasValidCrc,
  NO_TIMESTAMP,
  patchBatch,
  splitBatches,
} from '../../schemas/kafka/batch.ts'
import { encodeMarker } from '../../schemas/kafka/marker.ts'
import type { WalExtent } from '../offset-map/service.ts'

function offsetCount(batch: Buffer): bigint {
  return BigInt(batch.readInt32BE(BatchField.lastOffsetDelta) + 1)
}

export function endOffsetOf(batch: Buffer): bigint {
  return batch.readBigInt64BE(BatchField.baseOffset) + offsetCount(batch)
}

export function damaged(extent: WalExtent): IcebridgeError {
  return new IcebridgeError(
    'corrupt',
    `${extent.objectKey} is damaged where it holds offsets ${extent.firstOffset} to ${extent.endOffset - 1n} of partition ${extent.partition}.`,
  )
}

function batchesIn(extent: WalExtent, bytes: Buffer): Buffer[] {
  try {
    return splitBatches(bytes)
  } catch {
    // An impossible length, in an error that does not say of which object.
    throw damaged(extent)
  }
}

/** Checks an extent's bytes and writes offsets and leader epochs into them, in place. */
export function placeBatches(extent: WalExtent, bytes: Buffer): Buffer {
  let nextOffset = extent.firstOffset
  let sizeBytes = 0
  for (const batch of batchesIn(extent, bytes)) {
    // The CRC leaves out the magic byte.
    if (batch[BatchField.magic] !== BATCH_MAGIC || !hasValidCrc(batch)) throw damaged(extent)
    if (extent.leaderEpoch !== undefined) patchBatch(batch, nextOffset, extent.leaderEpoch)
    else if (batch.readBigInt64BE(BatchField.baseOffset) < nextOffset) throw damaged(extent)
    nextOffset = endOffsetOf(batch)
    sizeBytes += batch.length
  }
  if (sizeBytes !== bytes.length || nextOffset !== extent.endOffset) throw damaged(extent)
  return bytes
}

/**
 * What moves a consumer over a gap that ends at `endOffset`. Every client skips a control batch
 * and goes on behind it, whereas KafkaJS stays where it is after an empty batch. It commits, and
 * names no producer, so it ends nobody's transaction.
 */
export function gapMarker(endOffset: bigint, leaderEpoch: number): Buffer {
  const verdict = { isCommit: true, coordinatorEpoch: 0 }
  return encodeMarker(verdict, NO_TIMESTAMP, { baseOffset: endOffset - 1n, leaderEpoch })
}

/** The batches that begin before `offset`. */
export function batchesBefore(source: Buffer, offset: bigint): Buffer {
  const first = splitBatches(source).find(
    (batch) => batch.readBigInt64BE(BatchField.baseOffset) >= offset,
  )
  return first ? source.subarray(0, first.byteOffset - source.byteOffset) : source
}

export interface Cut {
  readonly records: Buffer[]
  readonly sizeBytes: number
  /** True if a batch was left behind for lack of room. */
  readonly isFull: boolean
}

/** The batches with records that end after `offset`, as far as they fit, in few views. */
export function cutBatches(
  sources: readonly Buffer[],
  offset: bigint,
  maxBytes: number,
  atLeastOne: boolean,
): Cut {
  const records: Buffer[] = []
  let sizeBytes = 0
  for (const source of sources) {
    let runStart = 0
    let position = 0
    const endRun = (): void => {
      if (position > runStart) records.push(source.subarray(runStart, position))
    }
    for (const batch of splitBatches(source)) {
      const isBehind = sizeBytes === 0 && endOffsetOf(batch) <= offset
      if (isBehind || batch.readInt32BE(BatchField.recordCount) === 0) {
        endRun()
        runStart = position + batch.length
      } else if (sizeBytes + batch.length <= maxBytes || (atLeastOne && sizeBytes === 0)) {
        sizeBytes += batch.length
      } else {
        endRun()
        return { records, sizeBytes, isFull: true }
      }
      position += batch.length
    }
    endRun()
  }
  return { records, sizeBytes, isFull: false }
}
