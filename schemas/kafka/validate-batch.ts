// Judges what a producer sent for one partition, by Kafka's rules and with Kafka's error codes.

import { IcebridgeError, isKind } from '../errors.ts'
import {
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  BATCH_PREFIX_BYTES,
  BatchAttribute,
  BatchField,
  type BatchHeader,
  batchSizeBytes,
  hasValidCrc,
  NO_TIMESTAMP,
  readBatchHeader,
} from './batch.ts'
import { COMPRESSIONS } from './compression.ts'
import { ErrorCode } from './error-codes.ts'
import { RecordCursor } from './record-cursor.ts'
import { renumbered, restamped } from './rewrite-batch.ts'
import { TimestampCheck, type TimestampRules } from './timestamp-check.ts'

export interface BatchRules extends TimestampRules {
  /** `max.message.bytes`. */
  readonly maxBatchBytes: number
  /** True for a compacted topic. */
  readonly requiresKey?: boolean
  /** The request's version, since zstd needs 7. */
  readonly produceVersion?: number
  readonly maxDecompressedBytes?: number
}

export interface AcceptedBatch {
  readonly ok: true
  /** What to store: a view of the input, or a copy if its timestamps or offsets had to be set. */
  readonly batch: Buffer
  readonly header: BatchHeader
  /** For the Produce response: -1 under CreateTime. */
  readonly logAppendTimeMs: bigint
}

export interface RefusedBatch {
  readonly ok: false
  readonly errorCode: number
  readonly errorMessage: string
  /** The first records at fault, as the Produce response lists them. */
  readonly recordErrors: readonly RecordError[]
}

interface RecordError {
  readonly batchIndex: number
  readonly batchIndexErrorMessage: string
}

const FIRST_ZSTD_PRODUCE_VERSION = 7
const MAX_RECORD_ERRORS = 100

/** Never changes `records`, and never throws because of what is in them. */
export function validateBatch(
  records: Buffer | null,
  rules: BatchRules,
): AcceptedBatch | RefusedBatch {
  const batch = onlyBatch(records, rules.produceVersion)
  if (!Buffer.isBuffer(batch)) return batch
  // Size comes before the CRC, as in Kafka.
  if (batch.length > rules.maxBatchBytes) return refuseSize(batch, rules)
  if (batch.length < BATCH_HEADER_BYTES || !hasValidCrc(batch)) {
    return refuse(ErrorCode.CORRUPT_MESSAGE, 'The batch does not match its CRC.')
  }
  try {
    const header = readBatchHeader(batch)
    const refusal = checkHeader(header, rules)
    if (refusal) return refusal
    // A CreateTime topic clears a producer's LogAppendTime flag, so the records' own times count.
    const isFlagged = header.timestampType === 'LogAppendTime'
    return checkRecords(isFlagged ? restamped(batch, 'CreateTime', NO_TIMESTAMP) : batch, rules)
  } catch (error) {
    if (!(error instanceof IcebridgeError)) throw error
    const isBomb = isKind(error, 'invalid')
    return refuse(isBomb ? ErrorCode.MESSAGE_TOO_LARGE : ErrorCode.INVALID_RECORD, error.message)
  }
}

/** Kafka refuses any other batch before it asks a coordinator about its transaction. */
export function fitsRequest(records: Buffer | null, produceVersion: number): boolean {
  return Buffer.isBuffer(onlyBatch(records, produceVersion))
}

function refuse(
  errorCode: number,
  errorMessage: string,
  recordErrors: RecordError[] = [],
): RefusedBatch {
  return { ok: false, errorCode, errorMessage, recordErrors }
}

function refuseSize(batch: Buffer, rules: BatchRules): RefusedBatch {
  const message = `The batch has ${batch.length} bytes, and max.message.bytes is ${rules.maxBatchBytes}.`
  return refuse(ErrorCode.MESSAGE_TOO_LARGE, message)
}

/** As in Kafka, part of a second batch is ignored and a whole one is refused. */
function onlyBatch(
  records: Buffer | null,
  version = FIRST_ZSTD_PRODUCE_VERSION,
): Buffer | RefusedBatch {
  const notOne = 'Produce needs exactly one record batch per partition.'
  if (records === null || !startsWithBatch(records)) return refuse(ErrorCode.INVALID_RECORD, notOne)
  const sizeBytes = batchSizeBytes(records)
  const magic = records[BatchField.magic] ?? 0
  if (sizeBytes < BatchField.attributes || magic > BATCH_MAGIC) {
    return refuse(ErrorCode.CORRUPT_MESSAGE, 'The batch has an impossible size or magic byte.')
  }
  if (magic < BATCH_MAGIC) {
    return refuse(ErrorCode.INVALID_RECORD, `Produce needs message format v2, not v${magic}.`)
  }
  const codec = (records[BatchField.attributes + 1] ?? 0) & BatchAttribute.compression
  if (COMPRESSIONS[codec] === 'zstd' && version < FIRST_ZSTD_PRODUCE_VERSION) {
    return refuse(ErrorCode.UNSUPPORTED_COMPRESSION_TYPE, `Produce v${version} cannot carry zstd.`)
  }
  if (sizeBytes === records.length) return records
  if (startsWithBatch(records.subarray(sizeBytes))) return refuse(ErrorCode.INVALID_RECORD, notOne)
  return records.subarray(0, sizeBytes)
}

function startsWithBatch(records: Buffer): boolean {
  return records.length >= BATCH_PREFIX_BYTES && batchSizeBytes(records) <= records.length
}

function checkHeader(header: BatchHeader, rules: BatchRules): RefusedBatch | undefined {
  const invalid = (message: string): RefusedBatch => refuse(ErrorCode.INVALID_RECORD, message)
  if (header.baseOffset !== 0n) return invalid('A produced batch must have base offset 0.')
  if (header.recordCount <= 0 || header.recordCount !== header.lastOffsetDelta + 1) {
    return invalid("The batch's record count must be positive and match its last offset delta.")
  }
  if (header.isControl) return invalid('A client may not write control records.')
  if (header.producerId >= 0n && header.baseSequence < 0) {
    return invalid('A batch with a producer id needs a sequence number.')
  }
  if (header.timestampType === 'LogAppendTime' && rules.timestampType === 'LogAppendTime') {
    return refuse(ErrorCode.INVALID_TIMESTAMP, 'Only the broker may set LogAppendTime.')
  }
  return undefined
}

function checkRecords(batch: Buffer, rules: BatchRules): AcceptedBatch | RefusedBatch {
  const cursor = new RecordCursor(batch, rules.maxDecompressedBytes)
  const timestamps = new TimestampCheck(rules)
  const errors: RecordError[] = []
  let errorCode: number = ErrorCode.INVALID_RECORD
  let isMisnumbered = false
  while (errors.length < MAX_RECORD_ERRORS && cursor.next()) {
    if (cursor.offsetDelta !== cursor.index) isMisnumbered = true
    let fault: string | undefined
    if (rules.requiresKey && cursor.keyLength < 0) {
      fault = 'A compacted topic needs a key in every record.'
    } else if (!timestamps.admits(cursor)) {
      fault = `Timestamp ${cursor.timestamp()} is too far from the broker's time, ${rules.nowMs}.`
      errorCode = ErrorCode.INVALID_TIMESTAMP
    }
    if (fault) errors.push({ batchIndex: cursor.index, batchIndexErrorMessage: fault })
  }
  if (errors[0]) return refuse(errorCode, errors[0].batchIndexErrorMessage, errors)
  if (!isMisnumbered) return accept(batch, cursor.header, timestamps.max, rules)
  const mended = renumbered(batch, rules.maxDecompressedBytes)
  if (mended.length > rules.maxBatchBytes) return refuseSize(mended, rules)
  // Its deltas may be wider, so it has to meet the bound on decompression again.
  return checkRecords(mended, rules)
}

/** Some clients leave the greatest timestamp out of the header. */
function accept(
  batch: Buffer,
  header: BatchHeader,
  greatest: bigint,
  { timestampType = 'CreateTime', nowMs }: BatchRules,
): AcceptedBatch {
  const isOwnTime = timestampType === 'CreateTime'
  const logAppendTimeMs = isOwnTime ? NO_TIMESTAMP : nowMs
  if (isOwnTime && greatest === header.maxTimestamp) {
    return { ok: true, batch, header, logAppendTimeMs }
  }
  const copy = restamped(batch, timestampType, isOwnTime ? greatest : nowMs)
  return { ok: true, batch: copy, header: readBatchHeader(copy), logAppendTimeMs }
}
