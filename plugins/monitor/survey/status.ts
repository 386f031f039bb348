// The fields of a topic's status that the survey reads. Each is absent where it does not apply.
import type { TopicStatus } from '../../topics/service.ts'

export interface Status extends TopicStatus {
  readonly offsets?: readonly { readonly high_watermark: bigint }[]
  /** The mirror's. */
  readonly lag?: bigint
  readonly wal_bytes?: number
  readonly parquet_bytes?: number
  readonly held?: readonly { readonly reason: string; readonly bytes: number }[]
  readonly compaction_backlog_ms?: number
  readonly table_committed_at?: string | null
  readonly table_freshness_ms?: number
  readonly freshness_objective_ms?: number
  readonly dead_letters?: number
  readonly failed_checks?: number
}
