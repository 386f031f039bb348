// Finds out all that an adoption would do, and what stands in its way. It changes nothing.
import { matchColumns } from '../../../schemas/copy/matching.ts'
import type { ColumnSources } from '../../../schemas/copy/plan.ts'
import { isKind } from '../../../schemas/errors.ts'
import { currentSchema } from '../../../schemas/iceberg/metadata.ts'
import { layoutOf } from '../kafka-view.ts'
import { transactionalProducers } from '../transactions.ts'
import { judgeColumns, judgeOffsets, judgeTable, unusedFields, type Verdict } from './checks.ts'
import { intrusions } from './history.ts'
import { type AdoptReport, offsetTexts } from './messages.ts'
import type { Adoptions } from './needs.ts'
import { type Subject, stateOfJob, whereJobStopped } from './old-job.ts'
import { type Range, rangesOf } from './reading.ts'
import { sampleColumns } from './sample.ts'
import { SOURCES, settingOf } from './settings.ts'
import type { Finding } from './source.ts'
import { intrusionText } from './watch.ts'

const UNCOMMITTED =
  'The topic has transactions. Unless the old job read with isolation.level=read_committed, the table has aborted records, and they stay.'

export async function inspect(
  needs: Adoptions,
  subject: Subject,
  adopted: boolean,
): Promise<AdoptReport> {
  const { topic, table, metadata } = subject
  const setting = <T>(key: string): T =>
    settingOf<T>(needs.migrations.topics.declared(), topic.settings, key)
  // First whether it runs: what is read after a stop can no longer move.
  const job = await stateOfJob(needs, subject)
  const blockers: string[] = []
  const finding = adopted
    ? await earlierFinding(needs, subject)
    : await whereJobStopped(needs, subject).catch((error) => {
        if (!isKind(error, 'conflict')) throw error
        blockers.push(error.message)
      })

  const ranges = await rangesOf(needs.migrations, topic.name)
  const topicColumns = await sampleColumns(needs, topic, ranges)
  const sources = setting<ColumnSources | undefined>(SOURCES) ?? {}
  const columns = matchColumns(topicColumns, currentSchema(metadata), sources)
  const keyProblem = needs.copies.keyProblem(topic, metadata)
  if (keyProblem !== undefined) blockers.push(keyProblem)
  const verdicts: Verdict[] = [
    { blockers, warnings: [...(finding?.warnings ?? [])] },
    judgeColumns(columns, topicColumns),
    judgeTable(metadata, topic.id, setting('iceberg.upsert')),
    { blockers: [], warnings: (await hasTransactions(needs, subject)) ? [UNCOMMITTED] : [] },
  ]
  const obtainable = await withLog(needs, subject, ranges)
  if (finding && !adopted) {
    verdicts.push(judgeOffsets(finding.offsets, obtainable, setting('iceberg.skip.missing')))
  }
  const everyPartition = obtainable.map(({ partition, start }) => [partition, start] as const)
  return {
    topic: topic.name,
    table,
    adopted,
    offsets: finding ? offsetTexts(new Map([...everyPartition, ...finding.offsets])) : null,
    basis: finding?.basis ?? null,
    columns,
    unused_fields: unusedFields(columns, topicColumns),
    job,
    blockers: verdicts.flatMap((verdict) => verdict.blockers),
    warnings: verdicts.flatMap((verdict) => verdict.warnings),
  }
}

/** It decides only a warning, so a Kafka that does not answer is no obstacle. */
async function hasTransactions({ migrations }: Adoptions, { topic }: Subject): Promise<boolean> {
  const { classic } = migrations
  if (topic.marks?.transactional) return true
  return layoutOf(classic, topic)
    .then((layout) => transactionalProducers(classic, layout))
    .then((producers) => producers.length > 0)
    .catch(() => false)
}

async function earlierFinding(
  { copies }: Adoptions,
  { topic, table, metadata }: Subject,
): Promise<Finding> {
  const intrusion = intrusionText(table, intrusions(metadata))
  return {
    offsets: await copies.firstOffsets(topic),
    basis: 'the earlier adoption',
    warnings: intrusion
      ? [`${intrusion} Adopting again clears the alarm, and removes no row.`]
      : [],
  }
}

/** The table is filled from the log, which begins where its mirror began, whatever Kafka has now. */
async function withLog(
  { migrations }: Adoptions,
  { topic }: Subject,
  ranges: readonly Range[],
): Promise<Range[]> {
  const bounds = migrations.topics.byName(topic.name)
    ? await migrations.offsets.bounds(topic.id)
    : []
  return ranges.map((range) => {
    const { logStart = 0n, highWatermark = 0n } = bounds[range.partition] ?? {}
    return highWatermark > 0n && highWatermark >= range.start
      ? { ...range, start: logStart }
      : range
  })
}
