// Makes a topic's row, and its reading for the history, from what the sources said. No I/O.
import type { Rates, Reading } from '../history/ring.ts'
import type { KafkaLog } from '../lag/types.ts'
import type { CostView, GroupLag, TopicRow } from '../views.ts'
import type { Status } from './status.ts'

export interface Facts {
  readonly status: Status
  readonly kafka: KafkaLog | undefined
  readonly groups: readonly GroupLag[] | undefined
  readonly bytes: { readonly producedBytes: number; readonly fetchedBytes: number } | undefined
  readonly cost: CostView | undefined
}

/** When the statuses and Kafka's offsets were read. */
export interface Times {
  readonly statusMs: number | undefined
  readonly kafkaMs: number | undefined
}

function livesInKafka({ phase }: Status): boolean {
  return phase === 'classic' || phase === 'mirroring'
}

function greatest(values: readonly (number | null)[] = []): number | null {
  const known = values.filter((value) => value !== null)
  return known.length === 0 ? null : known.reduce((most, value) => Math.max(most, value))
}

/** Offsets carry over a migration, so the sum goes on from one home to the other. */
function sumOfEnds({ status, kafka }: Facts): number | null {
  const ends = livesInKafka(status)
    ? kafka?.partitions.map((partition) => partition?.end)
    : status.offsets?.map((partition) => partition.high_watermark)
  if (ends === undefined || ends.includes(undefined)) return null
  return ends.reduce((sum, end) => sum + Number(end), 0)
}

export function readingOf(facts: Facts, times: Times): Reading {
  const { status, groups, bytes } = facts
  return {
    records: sumOfEnds(facts),
    recordsAtMs: (livesInKafka(status) ? times.kafkaMs : times.statusMs) ?? null,
    producedBytes: bytes?.producedBytes ?? null,
    fetchedBytes: bytes?.fetchedBytes ?? null,
    lagRecords: greatest(groups?.map((group) => group.lag_records)),
    lagSeconds: greatest(groups?.map((group) => group.lag_seconds)),
    freshnessMs: status.table_freshness_ms ?? null,
  }
}

export function rowOf({ status, kafka, cost }: Facts, reading: Reading, rates: Rates): TopicRow {
  const loggedBytes = (status.wal_bytes ?? 0) + (status.parquet_bytes ?? 0)
  return {
    name: status.name,
    phase: status.phase,
    partitions: status.partitions,
    table: status.table,
    alarms: status.alarms,
    records_per_second: rates.records,
    bytes_per_second: rates.producedBytes,
    lag_records: reading.lagRecords,
    lag_seconds: reading.lagSeconds,
    mirror_lag_records: status.lag === undefined ? null : Number(status.lag),
    freshness_ms: reading.freshnessMs,
    freshness_objective_ms: status.table === null ? null : (status.freshness_objective_ms ?? null),
    stored_bytes: livesInKafka(status) ? (kafka?.sizeBytes ?? null) : loggedBytes,
    dead_letters: status.dead_letters ?? null,
    failed_checks: status.failed_checks ?? null,
    monthly_cost: cost?.running.total ?? null,
    monthly_cost_as_classic: cost?.as_classic.total ?? null,
  }
}
