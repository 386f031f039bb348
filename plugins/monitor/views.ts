// What the monitor's routes answer, and the page reads. Offsets are decimal text, so none is rounded.

export const PHASES = ['classic', 'mirroring', 'cutover', 'diskless', 'rollback'] as const
export type Phase = (typeof PHASES)[number]

export interface AlarmView {
  readonly name: string
  /** The cause and the remedy. */
  readonly message: string
}

/** A null is a figure that does not apply to the topic, or is not known. */
export interface TopicRow {
  readonly name: string
  readonly phase: Phase
  readonly partitions: number
  readonly table: string | null
  readonly alarms: readonly AlarmView[]
  readonly records_per_second: number | null
  readonly bytes_per_second: number | null
  /** Of the group that is furthest behind. */
  readonly lag_records: number | null
  readonly lag_seconds: number | null
  readonly mirror_lag_records: number | null
  readonly freshness_ms: number | null
  readonly freshness_objective_ms: number | null
  /** One copy: WAL and Parquet, or the leaders' logs. */
  readonly stored_bytes: number | null
  readonly dead_letters: number | null
  readonly failed_checks: number | null
  readonly monthly_cost: number | null
  readonly monthly_cost_as_classic: number | null
}

/** `GET /monitor/overview` */
export interface Overview {
  readonly taken_at_ms: number
  /** What could not be found out, each as a cause and a remedy. */
  readonly problems: readonly string[]
  readonly topics: readonly TopicRow[]
}

/** `GET /monitor/topics/{name}/history`. The lists have the same length, oldest first. */
export interface History {
  readonly at_ms: readonly number[]
  readonly records_per_second: readonly (number | null)[]
  readonly produced_bytes_per_second: readonly (number | null)[]
  readonly fetched_bytes_per_second: readonly (number | null)[]
  readonly lag_records: readonly (number | null)[]
  readonly lag_seconds: readonly (number | null)[]
  readonly freshness_ms: readonly (number | null)[]
}

/** `GET /monitor/topics/{name}/groups` answers a list of these. */
export interface GroupLag {
  readonly group: string
  readonly lag_records: number
  readonly lag_seconds: number | null
  readonly partitions: readonly {
    readonly partition: number
    readonly committed_offset: string
    readonly end_offset: string
    readonly lag_records: number
  }[]
}

/** The end is exclusive. */
export type OffsetRange = readonly [from: string, to: string]

/** `GET /monitor/topics/{name}/offsets` answers a list of these. Kafka's may overlap the others. */
export interface Placement {
  readonly partition: number
  readonly kafka: OffsetRange | null
  readonly parquet: OffsetRange | null
  readonly wal: OffsetRange | null
}

/** `GET /monitor/topics/{name}/table` */
export interface TableView {
  readonly name: string | null
  /** Nested fields follow their parent, under a dotted name. */
  readonly columns: readonly {
    readonly name: string
    readonly type: string
    readonly required: boolean
    readonly doc: string | null
  }[]
  /** The newest, newest first. */
  readonly snapshots: readonly {
    readonly id: string
    readonly committed_at_ms: number
    readonly operation: string
    readonly added_rows: number | null
    readonly total_rows: number | null
  }[]
}

/** `GET /monitor/topics/{name}/records` and `…/dead-letters` answer a list, newest first. */
export interface RecordView {
  readonly partition: number
  readonly offset: string
  readonly timestamp_ms: number
  /** Text, JSON for what has a schema, or else hexadecimal. Long ones are cut. */
  readonly key: string | null
  readonly value: string | null
  readonly headers: readonly { readonly key: string; readonly value: string | null }[]
  /** Why it is a dead letter, or which checks it failed. */
  readonly error: string | null
}

export interface BillView {
  readonly total: number
  /** A line's cost is the product of its factors. */
  readonly lines: readonly {
    readonly item: string
    readonly factors: readonly (readonly [amount: number, unit: string])[]
    readonly cost: number
  }[]
}

/** `GET /monitor/topics/{name}/cost`, a month at the counted rates. */
export interface CostView {
  readonly counted_seconds: number
  readonly running: BillView
  readonly as_classic: BillView
}

/** `GET /monitor/workers` answers a list of these. */
export interface WorkerView {
  readonly id: string
  readonly roles: readonly string[]
  readonly zone: string | null
  readonly is_self: boolean
  readonly address: string | null
  readonly version: string | null
  readonly started_at_ms: number | null
  readonly memory_bytes: number | null
  readonly cpu_share: number | null
  readonly connections: number | null
}

/** `GET /monitor/session` */
export interface Session {
  readonly role: 'admin' | 'read-only'
  readonly has_kafka: boolean
  readonly version: string
}
