// Carries out an adoption: the checks, then the mirror, then the one commit that takes the table.

import { isDeepStrictEqual } from 'node:util'
import type { SettingTexts } from '../../../runtime/settings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { TableMetadata } from '../../../schemas/iceberg/metadata.ts'
import { qualified, type TableName } from '../../iceberg/service.ts'
import { MIRRORING, type Topic } from '../../topics/service.ts'
import { layoutNamed } from '../kafka-view.ts'
import type { Migrations } from '../needs.ts'
import { requestMigration } from '../request.ts'
import { tableModeOf } from '../table-mode.ts'
import { ancestry, CHECKED_SEQUENCE, intrusions, markSummary } from './history.ts'
import { inspect } from './inspect.ts'
import { stillRunning } from './job-state.ts'
import type { AdoptReport, AdoptRequest } from './messages.ts'
import type { Adoptions } from './needs.ts'
import { changesFor, tableNamed } from './settings.ts'
import { offsetsFrom, parseSource, refusal } from './source.ts'
import { SECOND_WRITER } from './watch.ts'

/** Safe to repeat: until the commit nothing is written to the table, and after it all is done. */
export async function adopt(
  needs: Adoptions,
  topicName: string,
  request: AdoptRequest,
): Promise<AdoptReport> {
  const { migrations, catalog, tables, copies } = needs
  const { topics } = migrations
  const source = parseSource(request.from)
  const name = tableNamed(topics.declared(), request.table)
  await topics.refresh()
  const known = topics.byName(topicName)
  refuseIfCancelling(known)
  const given = request.settings ?? {}
  const settings = changesFor(topics.declared(), known, { name, source, given })
  const mirror = { to: 'mirroring', settings }
  if (!known) await requestMigration(migrations, topicName, { ...mirror, dry_run: true })

  const metadata = (await catalog.load(name))?.metadata
  if (metadata === undefined) {
    const message = `The catalog has no table ${qualified(name)}. Check --table, and that the worker's iceberg.catalog.* names the old job's catalog.`
    throw new IcebridgeError('missing', message)
  }
  const line = ancestry(metadata)
  const tableUuid = metadata['table-uuid']
  const isOwn = known !== undefined && (await tables.progress(known.id))?.tableUuid === tableUuid
  const adopted = isOwn && tableModeOf(known.settings) === 'copy'
  const topic = await wouldBe(migrations, known, topicName, settings)
  const subject = { request, source, topic, table: qualified(name), metadata, line }
  const report = await inspect(needs, subject, adopted)
  if (request.dry_run) return report

  const offsets = approved(report, request)
  if (adopted) {
    await topics.configure(topic.id, settings)
    await acknowledge(needs, name, metadata)
  } else {
    if (!known) await requestMigration(migrations, topicName, mirror)
    const mirrored = topics.byName(topicName)
    if (mirrored?.id !== topic.id) throw refusal(`${topicName} has just been deleted or cancelled.`)
    refuseIfCancelling(mirrored)
    const snapshotId = metadata['current-snapshot-id']
    const summary = markSummary(line)
    const ours = Object.entries(settings).filter(([key]) => Object.hasOwn(topics.declared(), key))
    const takeover = { name, tableUuid, snapshotId, offsets, summary }
    await copies.takeOver(mirrored, { ...takeover, settings: Object.fromEntries(ours) })
  }
  await topics.alarm(topic.id, SECOND_WRITER, undefined)
  return { ...report, adopted: true }
}

function refuseIfCancelling(topic: Topic | undefined): void {
  if (topic?.phase !== 'classic') return
  throw refusal(`The mirror of ${topic.name} is being cancelled. Adopt when that has ended.`)
}

/** The topic as it will be once it is mirrored and has these settings. */
async function wouldBe(
  { classic }: Migrations,
  known: Topic | undefined,
  name: string,
  settings: SettingTexts,
): Promise<Topic> {
  if (known) return { ...known, settings: { ...known.settings, ...settings } }
  const layout = await layoutNamed(classic, name)
  const shape = { id: layout.id, name, partitions: layout.partitions.length }
  return { ...shape, ...MIRRORING, epoch: 0, deleted: false, settings, defaults: {} }
}

function approved(
  { job, blockers, offsets }: AdoptReport,
  { expected_offsets: expected }: AdoptRequest,
): ReadonlyMap<number, bigint> {
  const running = stillRunning(job)
  if (running !== undefined) throw refusal(running)
  const parsed = offsetsFrom(offsets)
  if (blockers.length > 0 || parsed === undefined) throw refusal(blockers.join('\n'))
  if (expected && !isDeepStrictEqual({ ...expected }, offsets)) {
    throw refusal('The old job has moved on since the dry run. Stop it, and adopt again.')
  }
  return parsed
}

/** Notes in the table that the user has been told of the other writers so far. */
async function acknowledge(
  { catalog }: Adoptions,
  name: TableName,
  metadata: TableMetadata,
): Promise<void> {
  const [newest] = intrusions(metadata)
  if (newest === undefined) return
  const result = await catalog.commit(name, {
    requirements: [{ type: 'assert-table-uuid', uuid: metadata['table-uuid'] }],
    updates: [
      {
        action: 'set-properties',
        updates: { [CHECKED_SEQUENCE]: String(newest['sequence-number']) },
      },
    ],
  })
  if (result.outcome === 'applied') return
  throw new IcebridgeError('unavailable', `The alarm was not cleared: ${result.reason} Try again.`)
}
