// The services and settings that the compactor's parts work with.
import { type Services, service } from '../../runtime/plugin.ts'
import { Database, type JobQueue } from '../../runtime/services.ts'
import { duration, integer, type ValuesOf } from '../../runtime/settings.ts'
import { Log } from '../diskless/service.ts'
import { OffsetMap } from '../offset-map/service.ts'
import { Parquet } from '../parquet/service.ts'
import { Storage } from '../storage/service.ts'
import { Topics } from '../topics/service.ts'

export const config = {
  'compactor.interval.ms': duration(
    'The longest that a record waits for Parquet and its table commit. Less where freshness.objective.ms needs it.',
    30_000,
    10,
  ),
  'compactor.job.bytes': integer(
    'The most WAL that one job reads. A topic with this much is compacted at once.',
    64 * 2 ** 20,
    { min: 1024, max: 2 ** 30 },
  ),
  'compactor.file.bytes': integer(
    'The size towards which small files are merged. A merge holds its file in memory.',
    256 * 2 ** 20,
    { min: 1024, max: 2 ** 30 },
  ),
  'compactor.key.map.bytes': integer(
    'Memory for the keys of a compacted topic, at 30 bytes each. More keys take more passes.',
    128 * 2 ** 20,
    { min: 64, max: 2 ** 31 - 1 },
  ),
  'compactor.concurrency': integer(
    'Compactions that one worker runs at once, beside one merge.',
    2,
    { min: 1, max: 64 },
  ),
  'compactor.sweep.interval.ms': duration(
    'How often the store is listed to find uploads that were never committed.',
    3_600_000,
    10,
  ),
}

export interface Base {
  readonly database: Database
  readonly storage: Storage
  readonly topics: Topics
  readonly offsets: OffsetMap
  readonly log: Log
  readonly parquet: Parquet
}

export const base: Services<Base> = {
  database: Database,
  storage: Storage,
  topics: Topics,
  offsets: OffsetMap,
  log: Log,
  parquet: Parquet,
}

export interface Job {
  readonly topicId: string
}

/** What the provider hands to this plugin's connector. */
export interface Compaction extends Base {
  readonly config: ValuesOf<typeof config>
  readonly queue: JobQueue<Job>
  readonly mergeQueue: JobQueue<Job>
}
export const Compaction = service<Compaction>('compaction')

/** Rung after each swap. */
export const CHANGES_CHANNEL = 'table-changes'
