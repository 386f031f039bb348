// One verification of a topic, from the survey to the report.
import { randomInt } from 'node:crypto'
import { qualified } from '../../iceberg/service.ts'
import type { Extent } from '../../offset-map/service.ts'
import type { Topic } from '../../topics/service.ts'
import { compare, type Read } from './compare.ts'
import { type Survey, survey } from './holdings.ts'
import { readKafka } from './kafka-side.ts'
import { unpackKeys } from './key-hashes.ts'
import { LatestKeys } from './latest-keys.ts'
import { LogSide, type See } from './log-side.ts'
import { pairsOf } from './pairs.ts'
import type { Pass } from './pass.ts'
import type { Reading, VerifyServices } from './reading.ts'
import { comparisonOf, type Report } from './report.ts'
import { SnapshotExpired } from './table-side.ts'

const MAX_ATTEMPTS = 5
const MAX_PROBLEMS = 100

/** Gets each pass as it begins, with about how many records it will read. */
export type Watch = (pass: Pass, recordsDue: number) => void

/** Picks the part of what the sides hold that is to be compared. */
export type Narrow = (found: Survey) => Survey

export async function verify(
  services: VerifyServices,
  topic: Topic,
  watch: Watch,
  signal: AbortSignal,
  narrow: Narrow = (found) => found,
): Promise<Report> {
  for (let attempt = 1; ; attempt++) {
    const ended = new AbortController()
    try {
      const live = AbortSignal.any([signal, ended.signal])
      return await verifyOnce(services, topic, watch, live, narrow)
    } catch (error) {
      if (!(error instanceof SnapshotExpired) || attempt === MAX_ATTEMPTS) throw error
    } finally {
      // When one side fails, this stops the others.
      ended.abort()
    }
  }
}

async function verifyOnce(
  services: VerifyServices,
  topic: Topic,
  watch: Watch,
  signal: AbortSignal,
  narrow: Narrow,
): Promise<Report> {
  const problems = new Set<string>()
  const problem = (message: string): void => {
    problems.add(problems.size < MAX_PROBLEMS ? message : 'More files are missing or damaged.')
  }
  const reading: Reading = { ...services, topic, signal, salt: randomInt(2 ** 32), problem }
  const found = narrow(await survey(reading))
  const { table, tableSide } = found
  const pairs = pairsOf(found)
  const upserted = pairs.find(({ by }) => by === 'live rows')
  const latest = upserted && new LatestKeys(upserted.ranges)
  if (latest && table?.rows) await tableSide?.readKeys(latest, table.rows)
  let offsetShare = 1
  const read: Read = async (pass, isFirst) => {
    watch(pass, recordsDue(pass, found))
    const excusing = table?.by === 'records' ? excusingExpired(reading, pass) : async () => {}
    const see: See = async (extents, { copies }) => {
      for (const extent of extents) await excusing(extent)
      if (isFirst && copies?.keys) await latest?.addRecords(unpackKeys(copies.keys))
    }
    const readTable = async (): Promise<void> => tableSide?.read(pass, table, isFirst)
    const readLog = (): Promise<void> => new LogSide(reading, pass, see, table?.rows).read()
    const others =
      table?.by === 'found rows' ? [readTable().then(readLog)] : [readLog(), readTable()]
    await Promise.all([readKafka(reading, pass), ...others])
    if (latest) {
      const { due, live } = await (found.isCompacted ? latest.placesOfStale() : latest.places())
      await pass.addLive('log', due)
      await pass.addLive('table', live)
    }
    await pass.addSequence((at) => !isFirst || (table?.ranges[at]?.from ?? 0) > 0, signal)
    signal.throwIfAborted()
    if (isFirst) offsetShare = pass.share
  }
  const compared = await compare(pairs, read, undefined, reading.salt)
  const comparisons = compared.map(comparisonOf).sort((a, b) => a.partition - b.partition)
  return {
    name: topic.name,
    phase: found.topic.phase,
    table: tableSide ? qualified(tableSide.name) : null,
    snapshot_id: tableSide ? String(tableSide.snapshotId) : null,
    differs: problems.size > 0 || comparisons.some(({ difference }) => difference !== null),
    comparisons,
    problems: [...problems],
    notes: [...found.notes, ...samplingNotes(latest?.share ?? 1, offsetShare)],
  }
}

function samplingNotes(keyShare: number, offsetShare: number): string[] {
  const keys = `The table has many keys, so live rows were checked for a random 1 in ${1 / keyShare} of them.`
  const offsets = `The topic is compacted and large, so a random 1 in ${1 / offsetShare} of its offsets was compared.`
  return [...(keyShare < 1 ? [keys] : []), ...(offsetShare < 1 ? [offsets] : [])]
}

function recordsDue(pass: Pass, { table, tableSide }: Survey): number {
  const ranges = [...pass.wanted('kafka').values(), ...pass.wanted('log').values()]
  const files = (table && tableSide?.files) ?? []
  return (
    ranges.reduce((sum, { from, to }) => sum + to - from, 0) +
    files.reduce((sum, { rowCount }) => sum + rowCount, 0)
  )
}

/** `iceberg.retention.ms` can take a file from a shared table while the log still has it. */
function excusingExpired(
  { offsets, topic }: Reading,
  pass: Pass,
): (extent: Extent) => Promise<void> {
  const hasExpired = new Map<string, boolean>()
  return async (extent) => {
    if (extent.kind === 'wal' || extent.rowCount === 0) return
    const key = extent.objectKey
    if (!hasExpired.has(key)) {
      for (const file of await offsets.mergeCandidates(topic.id, Number.MAX_SAFE_INTEGER)) {
        if (!hasExpired.has(file.key)) hasExpired.set(file.key, false)
      }
    }
    // A file that has no extents either was merged a moment ago.
    if (!hasExpired.has(key)) hasExpired.set(key, (await offsets.fileExtents(key)).length > 0)
    if (hasExpired.get(key)) pass.excuse('table', extent.partition, Number(extent.endOffset))
  }
}
