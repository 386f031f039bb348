// What a row group's rows do not say about the batches that they came from.
import { deflateRawSync, inflateRawSync } from 'node:zlib'
import { BATCH_HEADER_BYTES } from '../kafka/batch.ts'
import { VarintReader, VarintWriter } from '../parquet/bytes.ts'
import { checkVersion } from '../parquet/layout.ts'

const INDEX_VERSION = 1

/** Consecutive batches of one partition. */
export interface Run {
  readonly partition: number
  readonly batchCount: number
}

export interface BatchIndex {
  readonly runs: readonly Run[]
  /** Each batch's header in Kafka's form, without its compression, length and CRC. */
  readonly headers: Buffer
  /** By batch number, records in a form that we would not write, such as with padded varints. */
  readonly verbatim: ReadonlyMap<number, Uint8Array>
  /** The size of all the batches, uncompressed. */
  readonly sizeBytes: number
  /** The CRC32C of all the records as they were produced, uncompressed. */
  readonly recordsCrc: number
  /** Top-level columns that are null throughout, and that would take too much memory to read. */
  readonly nullColumns: readonly string[]
}

export function encodeBatchIndex(index: BatchIndex): Buffer {
  const sink = new VarintWriter()
  sink.unsigned(index.sizeBytes)
  sink.unsigned(index.recordsCrc)
  sink.unsigned(index.runs.length)
  for (const run of index.runs) {
    sink.unsigned(run.partition)
    sink.unsigned(run.batchCount)
  }
  sink.sized(toPlanes(index.headers))
  sink.unsigned(index.verbatim.size)
  for (const [batch, records] of index.verbatim) {
    sink.unsigned(batch)
    sink.sized(records)
  }
  sink.unsigned(index.nullColumns.length)
  for (const name of index.nullColumns) sink.sized(Buffer.from(name))
  return Buffer.concat([Uint8Array.of(INDEX_VERSION), deflateRawSync(sink.finish(), { level: 4 })])
}

/** Takes bytes that have passed their checksum. */
export function decodeBatchIndex(bytes: Uint8Array): BatchIndex {
  checkVersion('batch index', bytes[0] ?? 0, INDEX_VERSION)
  const source = new VarintReader(inflateRawSync(bytes.subarray(1)))
  const repeated = <T>(read: () => T): T[] => Array.from({ length: source.unsigned() }, read)
  const sizeBytes = source.unsigned()
  const recordsCrc = source.unsigned()
  const runs = repeated(() => ({ partition: source.unsigned(), batchCount: source.unsigned() }))
  const headers = fromPlanes(source.sized())
  const verbatim = new Map(repeated(() => [source.unsigned(), source.sized()] as const))
  const nullColumns = repeated(() => Buffer.from(source.sized()).toString())
  return { runs, headers, verbatim, sizeBytes, recordsCrc, nullColumns }
}

/**
 * Every header's first byte, then every second byte and so on, each less the one before it.
 * Fields that stay the same or rise steadily become runs, which deflate to almost nothing.
 */
function toPlanes(headers: Buffer): Buffer {
  const planes = Buffer.alloc(headers.length)
  let next = 0
  for (let plane = 0; plane < BATCH_HEADER_BYTES; plane++) {
    let before = 0
    for (let at = plane; at < headers.length; at += BATCH_HEADER_BYTES) {
      const byte = headers[at] ?? 0
      planes[next++] = byte - before
      before = byte
    }
  }
  return planes
}

function fromPlanes(planes: Buffer): Buffer {
  const headers = Buffer.alloc(planes.length)
  let next = 0
  for (let plane = 0; plane < BATCH_HEADER_BYTES; plane++) {
    let byte = 0
    for (let at = plane; at < headers.length; at += BATCH_HEADER_BYTES) {
      byte = (byte + (planes[next++] ?? 0)) & 0xff
      headers[at] = byte
    }
  }
  return headers
}
