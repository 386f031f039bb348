// What other plugins may know of SQL: its continuous queries, and samples of records.
import type { SinkRecord } from '../../runtime/api/index.ts'
import { service } from '../../runtime/plugin.ts'
import type { UnitStatus } from '../../runtime/services.ts'

/** A row of `SHOW QUERIES`. The figures are those of the query's last commit. */
export interface QueryStatus {
  /** Of the stream or table that it writes. */
  readonly name: string
  readonly state: UnitStatus['state'] | 'CREATING' | 'DROPPING'
  /** The offsets of its inputs that it has yet to process. Null if an input does not answer. */
  readonly lag: bigint | null
  readonly watermark: string | null
  readonly rows_read: number
  readonly rows_written: number
  readonly rows_late: number
  readonly rows_unparseable: number
  readonly rows_failed: number
  /** It may quote a record. */
  readonly error: string | null
}

export interface QueryDetails extends QueryStatus {
  readonly connector: string
  readonly worker: string | null
  readonly inputs: readonly string[]
  readonly topic: string
  readonly table: string
  readonly committed_at: string | null
  readonly state_bytes: number
  readonly statement: string
}

export interface Queries {
  /** Ordered by name. */
  list(signal: AbortSignal): Promise<QueryDetails[]>
}
export const Queries = service<Queries>('sql-queries')

export interface Samples {
  /** Nothing for a large value, or one that no schema at hand describes. */
  valueJson(record: SinkRecord): Promise<string | undefined>
  /** The rows of a plain SELECT, as a JSON array of objects. Bytes are in base64. */
  selectJson(text: string, signal: AbortSignal): Promise<string>
}
export const Samples = service<Samples>('sql-samples')
