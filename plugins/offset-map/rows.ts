// Converts between the tables' rows and the service's values.
import { type RawBuilder, sql } from 'kysely'
import { PARTITION_COLUMNS, type RowOf } from './bulk-statement.ts'
import type { Bounds, Extent, PartitionKey } from './service.ts'
import type { BoundsRow, Ceilings, ExtentRow, PartitionColumns } from './tables.ts'

export const EXTENT_COLUMNS = {
  ...PARTITION_COLUMNS,
  first_offset: 'bigint',
  end_offset: 'bigint',
  max_timestamp: 'bigint',
  log_bytes: 'bigint',
  object_key: 'text',
  start_at: 'bigint',
  object_bytes: 'bigint',
  stamp_epoch: 'bigint',
  row_group: 'bigint',
  row_count: 'bigint',
  time_ceiling: 'bigint',
  committed_ms: 'bigint',
} as const

export const EPOCH_COLUMNS = {
  ...PARTITION_COLUMNS,
  leader_epoch: 'bigint',
  start_offset: 'bigint',
} as const

export function keyRow(key: PartitionKey): RowOf<typeof PARTITION_COLUMNS> {
  return { topic_id: key.topicId, partition_index: key.partition }
}

export function toKey(row: PartitionColumns): PartitionKey {
  return { topicId: row.topic_id, partition: Number(row.partition_index) }
}

export function toBounds(row: BoundsRow): Bounds {
  return {
    logStart: row.log_start,
    highWatermark: row.high_watermark,
    lastStable: larger(row.log_start, row.first_open ?? row.high_watermark),
    firstOpen: row.first_open ?? undefined,
    lastAbort: row.last_abort ?? undefined,
    leaderEpoch: Number(row.leader_epoch),
    compactedTo: row.compacted_to,
  }
}

export function toExtent(row: ExtentRow): Extent {
  const span = {
    partition: Number(row.partition_index),
    firstOffset: row.first_offset,
    endOffset: row.end_offset,
    maxTimestamp: row.max_timestamp,
    logBytes: Number(row.log_bytes),
    objectKey: row.object_key,
  }
  if (row.row_group === null) {
    return {
      kind: 'wal',
      ...span,
      objectBytes: Number(row.object_bytes),
      range: { position: Number(row.start_at), sizeBytes: span.logBytes },
      leaderEpoch: row.stamp_epoch === null ? undefined : Number(row.stamp_epoch),
    }
  }
  return {
    kind: 'parquet',
    ...span,
    rowGroup: Number(row.row_group),
    firstRow: Number(row.start_at),
    rowCount: Number(row.row_count),
  }
}

export function extentRow(
  topicId: string,
  extent: Extent,
  ceilings: Ceilings,
): RowOf<typeof EXTENT_COLUMNS> {
  const inWal = extent.kind === 'wal'
  return {
    topic_id: topicId,
    partition_index: extent.partition,
    first_offset: extent.firstOffset,
    end_offset: extent.endOffset,
    max_timestamp: extent.maxTimestamp,
    log_bytes: extent.logBytes,
    object_key: extent.objectKey,
    start_at: inWal ? extent.range.position : extent.firstRow,
    object_bytes: inWal ? extent.objectBytes : null,
    stamp_epoch: inWal ? (extent.leaderEpoch ?? null) : null,
    row_group: inWal ? null : extent.rowGroup,
    row_count: inWal ? null : extent.rowCount,
    time_ceiling: ceilings.time_ceiling,
    committed_ms: ceilings.committed_ms,
  }
}

/** When an extent's retention begins. A timestamp that is absent or in the future is not believed. */
export function retainedFromMs(extent: string): RawBuilder<bigint> {
  return sql.raw(`case when ${extent}.max_timestamp between 0 and ${extent}.committed_ms
    then ${extent}.max_timestamp else ${extent}.committed_ms end`)
}

export function larger(left: bigint, right: bigint): bigint {
  return left > right ? left : right
}
