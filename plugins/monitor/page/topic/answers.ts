// The parts that this page reads of a topic's status, plan and verification.
import type { MovingStatus, VerifyFindings } from '../../../../schemas/endings.ts'
import type { BillView, Phase } from '../../views.ts'

export const topicPath = (name: string): string => `/topics/${encodeURIComponent(name)}`

export const monitorPath = (name: string, part: string): string =>
  `/monitor${topicPath(name)}/${part}`

/** `GET /topics/{name}`. A classic topic lacks the optional fields. */
export interface Status extends MovingStatus {
  readonly phase: Phase
  readonly partitions: number
  readonly rollback_until: string | null
  /** The mirror's. */
  readonly lag?: number
  readonly kafka_records?: number
  readonly wal_bytes?: number
  readonly parquet_bytes?: number
  readonly table_rows?: number
  readonly table_freshness_ms?: number
  readonly freshness_objective_ms?: number | null
  readonly dead_letters?: number
  readonly failed_checks?: number
  readonly way_back?: {
    readonly state: 'open' | 'lost' | 'finalizing' | 'none'
    readonly reason: string | null
    readonly records_to_replay: number | null
    readonly pause_ms: number | null
  }
}

export interface Finding {
  readonly check: string
  readonly cause: string
  readonly remedy: string
}

/** `POST /topics/{name}/plan` */
export interface Plan {
  readonly blockers: readonly Finding[]
  readonly warnings: readonly Finding[]
  readonly latency: { readonly expected_ms: number } | null
  readonly estimate: {
    readonly records: number
    readonly size_bytes: number
    readonly records_per_second: number
    readonly bytes_per_second: number
    /** Null if it would never catch up. */
    readonly mirror: { readonly seconds: number | null }
    readonly monthly_cost: {
      readonly before: BillView
      readonly after: BillView
      readonly growth: { readonly cost: number }
    } | null
  } | null
}

export interface Report extends VerifyFindings {
  readonly problems: readonly string[]
  readonly notes: readonly string[]
}

/** `GET /topics/{name}/verify` */
export type Verification =
  | { readonly state: 'running'; readonly records_read: number; readonly records_due: number }
  | { readonly state: 'done'; readonly report: Report }
  | { readonly state: 'failed'; readonly error: string }
