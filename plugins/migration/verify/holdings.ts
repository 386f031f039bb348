// Finds out what each side should hold at this moment, and says what cannot be compared.

import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Topic } from '../../topics/service.ts'
import { layoutOf } from '../kafka-view.ts'
import { tableModeOf } from '../table-mode.ts'
import { copyHoldings } from './copy-holdings.ts'
import type { Range } from './digests.ts'
import type { Holdings, TableHoldings } from './pairs.ts'
import { patiently, type Reading } from './reading.ts'
import { TableSide } from './table-side.ts'

export interface Survey extends Holdings {
  readonly topic: Topic
  readonly tableSide: TableSide | undefined
  readonly notes: readonly string[]
}

const GAP_SETTINGS = ['mirror.accept.gaps', 'iceberg.skip.misfits', 'iceberg.skip.missing']
const ONLY_FILES = 'so its rows were not compared: only that its files are there.'
const NOTES = {
  compacted:
    'The topic is compacted, and each side is cleaned in its own time. Not checked: a record that Kafka or the log lacks, or a key that has no live row in an upsert table.',
  open: 'A transaction is open. Records from its first on were not compared.',
  gaps: "Transactions or compaction leave offsets without a row, so rows below the log's start were checked only for repeats.",
  noTable: 'The topic has no table, or none yet.',
  deletes: `The table has delete files, which verify does not apply, ${ONLY_FILES}`,
  format: `Some of the table's rows have been rewritten in another format than Parquet, ${ONLY_FILES}`,
  broken: "Offsets may be missing by design, so rows below the log's start were only read.",
}

/** The order matters: each side is looked at after the one that it must have caught up with. */
export async function survey(reading: Reading): Promise<Survey> {
  const { topics, tables, offsets } = reading
  const { id } = reading.topic
  const progress = await tables.progress(id)
  const bounds = await offsets.bounds(id)
  await topics.refresh()
  const topic = topics.byId(id)
  if (!topic || topic.deleted) {
    throw new IcebridgeError('conflict', `${reading.topic.name} no longer has a diskless log.`)
  }
  const log = bounds.map((each) => ({
    from: Number(each.logStart),
    to: Number(each.lastStable),
  }))
  const notes: string[] = []
  if (bounds.some((each) => each.lastStable < each.highWatermark)) notes.push(NOTES.open)
  const isCompacted = (await offsets.cleanableFiles([topic])).has(id)
  if (isCompacted) notes.push(NOTES.compacted)
  const sides = { topic, log, kafka: await kafkaRanges(reading, topic, log), isCompacted }

  const name = progress && (await tables.nameOf(topic))
  if (!progress || !name) {
    notes.push(NOTES.noTable)
    return { ...sides, table: undefined, tableSide: undefined, notes }
  }
  const tableSide = await TableSide.open(reading, name, progress.tableUuid)
  const obstacle = obstacleTo(topic, tableSide)
  if (obstacle) return { ...sides, table: undefined, tableSide, notes: [...notes, obstacle] }

  const ends = log.map((_, partition) => Number(progress.sourceOffsets.get(partition) ?? 0))
  const isWhole = !GAP_SETTINGS.some((key) => setting(topic, key) === 'true')
  const table: TableHoldings = isCopy(topic)
    ? await copyHoldings({ ...reading, topic }, tableSide, { log, ends, isWhole }, notes)
    : {
        by: 'records',
        ranges: ends.map((to) => ({ from: 0, to })),
        isUnbroken: isWhole && Number(setting(topic, 'iceberg.retention.ms') ?? -1) < 0,
      }
  if (!table.isUnbroken && table.by !== 'found rows') notes.push(NOTES.broken)
  const outlines = (await offsets.outlines(id)).get(id) ?? []
  const hasGaps = isCompacted || outlines.some(({ longestTransaction }) => longestTransaction > 0n)
  if (table.isUnbroken && hasGaps && log.some(({ from }) => from > 0)) notes.push(NOTES.gaps)
  return { ...sides, table: { ...table, hasGaps }, tableSide, notes }
}

/** While Kafka serves the topic it has all that the log has, and afterwards all up to the seal. */
async function kafkaRanges(
  reading: Reading,
  topic: Topic,
  log: readonly Range[],
): Promise<Range[] | undefined> {
  if (reading.kafka === undefined) return undefined
  const { journal, mirror, classic } = reading.kafka
  const { sealedAt } = await journal.read(topic.id)
  const starts = await patiently(reading, async () =>
    mirror.kafkaOffsets(await layoutOf(classic, topic), 'start'),
  )
  return log.map(({ to }, partition) => ({
    from: Number(starts[partition] ?? to),
    to: topic.reads === 'kafka' ? to : Number(sealedAt[partition] ?? 0),
  }))
}

function obstacleTo(topic: Topic, side: TableSide): string | undefined {
  if (!isCopy(topic) && side.hasDeletes()) return NOTES.deletes
  const isForeign = side.files.some(({ kind, offsets }) => kind === 'other data' && offsets)
  return isForeign ? NOTES.format : undefined
}

function isCopy(topic: Topic): boolean {
  return tableModeOf(topic.settings) === 'copy'
}

function setting(topic: Topic, key: string): string | undefined {
  return topic.settings[key]?.trim().toLowerCase()
}
