// What a table's snapshots tell about the jobs that fill it, and the mark that shuts one out.
import {
  currentSnapshot,
  type Properties,
  type Snapshot,
  type TableMetadata,
} from '../../../schemas/iceberg/metadata.ts'
import { refusal } from './source.ts'

export const SPARK_QUERY = 'spark.sql.streaming.queryId'
export const SPARK_EPOCH = 'spark.sql.streaming.epochId'
/** Followed by the control topic, a dot, and the connector's group. */
export const CONNECT_OFFSETS = 'kafka.connect.offsets.'
const FLINK_JOB = 'flink.job-id'

/** A table property: the user knows of the other writers' snapshots up to this sequence number. */
export const CHECKED_SEQUENCE = 'icebridge.checked-sequence-number'
/** A table property that outlasts Icebridge's snapshots. */
const OUR_SNAPSHOT = 'icebridge.snapshot-id'
const MARK = 'icebridge.adoption-version'
/** A job that comes back fails to parse this, and quotes it in its error. */
const NOTICE = 'Icebridge has adopted this table, so this job must stay stopped'

/** The current snapshot and its ancestors, newest first, as far as they have not expired. */
export function ancestry(metadata: TableMetadata): Snapshot[] {
  const unseen = new Map(metadata.snapshots.map((one) => [one['snapshot-id'], one]))
  const line: Snapshot[] = []
  for (
    let one = currentSnapshot(metadata);
    one;
    one = unseen.get(one['parent-snapshot-id'] ?? -1n)
  ) {
    // A table that began in format version 1 may have snapshots without one.
    line.push(one.summary ? one : { ...one, summary: { operation: 'append' } })
    unseen.delete(one['snapshot-id'])
  }
  return line
}

export function isMark(snapshot: Snapshot): boolean {
  return MARK in snapshot.summary
}

export function isOurs({ summary }: Snapshot): boolean {
  return summary['engine-name'] === 'icebridge'
}

export function connectKeys({ summary }: Snapshot): string[] {
  return Object.keys(summary).filter((key) => key.startsWith(CONNECT_OFFSETS))
}

/** The streaming job that wrote a snapshot, in words. */
function streamOf(snapshot: Snapshot): string | undefined {
  if (isOurs(snapshot)) return undefined
  const { [SPARK_QUERY]: query, [FLINK_JOB]: job } = snapshot.summary
  if (query) return `the Spark query ${query}`
  if (job) return `the Flink job ${job}`
  const [key] = connectKeys(snapshot)
  return key && `the Connect sink of ${key.slice(CONNECT_OFFSETS.length)}`
}

/** Whether another writer fed the table here. Upkeep, updates and deletions add no rows. */
export function isFeeding(snapshot: Snapshot): boolean {
  if (isOurs(snapshot)) return false
  const count = (key: string): number => Number(snapshot.summary[key] ?? 0)
  const removed = count('deleted-records') + count('added-position-deletes')
  return streamOf(snapshot) !== undefined || count('added-records') > removed
}

export function describe(snapshot: Snapshot): string {
  const writer = isOurs(snapshot) ? 'Icebridge' : (streamOf(snapshot) ?? 'another writer')
  const time = new Date(snapshot['timestamp-ms']).toISOString()
  return `snapshot ${snapshot['snapshot-id']}, by ${writer} at ${time}`
}

/** The snapshots in which others fed the table after its adoption, newest first. */
export function intrusions(metadata: TableMetadata): Snapshot[] {
  const line = ancestry(metadata)
  const checked = Number(metadata.properties[CHECKED_SEQUENCE]) || 0
  const mark = line.findIndex(isMark)
  return (mark === -1 ? line : line.slice(0, mark)).filter(
    (snapshot) => snapshot['sequence-number'] > checked && isFeeding(snapshot),
  )
}

/** The newest snapshot in which another writer fed a table after Icebridge last did. */
export function fedSinceOurs(metadata: TableMetadata): Snapshot | undefined {
  if (!(OUR_SNAPSHOT in metadata.properties)) return undefined
  const newest = ancestry(metadata).find((one) => isOurs(one) || isFeeding(one))
  return newest && !isOurs(newest) ? newest : undefined
}

/**
 * The summary of the empty snapshot that marks an adoption. Before each commit, Spark and the
 * Connect sink parse their own position from the newest snapshot that has one, so this stops them.
 */
export function markSummary(line: readonly Snapshot[]): Properties {
  const last = line.find((snapshot) => streamOf(snapshot) !== undefined)
  const query = last?.summary[SPARK_QUERY]
  return {
    [MARK]: '1',
    ...(query && { [SPARK_QUERY]: query, [SPARK_EPOCH]: NOTICE }),
    ...Object.fromEntries((last ? connectKeys(last) : []).map((key) => [key, `"${NOTICE}"`])),
  }
}

/** Refuses unless no other job has gone on from the snapshot `last`. Returns warnings. */
export function lastWord(line: readonly Snapshot[], last: Snapshot): string[] {
  const later = line.slice(0, line.indexOf(last))
  const successor = later.find((one) => (isOurs(one) ? !isMark(one) : streamOf(one)))
  if (successor) {
    const remedy = isOurs(successor)
      ? 'Use --from columns:_kafka_partition,_kafka_offset.'
      : "Name that job's checkpoint or connector in --from."
    throw refusal(`The table was filled further after this job: ${describe(successor)}. ${remedy}`)
  }
  const addition = later.find(isFeeding)
  if (addition === undefined) return []
  return [
    `Rows were added after the job's last commit, in ${describe(addition)}. Any that came from the topic will be written again.`,
  ]
}
