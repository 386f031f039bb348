// Reads Spark checkpoints, and decides from a table's history where a job stopped and whether it has.
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { readCheckpoint } from '../../../plugins/migration/adopt/checkpoint.ts'
import { parseBatch, parseMetadata } from '../../../plugins/migration/adopt/checkpoint-format.ts'
import {
  ancestry,
  CHECKED_SEQUENCE,
  intrusions,
  markSummary,
  SPARK_EPOCH,
  SPARK_QUERY,
} from '../../../plugins/migration/adopt/history.ts'
import { jobState } from '../../../plugins/migration/adopt/job-state.ts'
import type { Checkpoint } from '../../../plugins/migration/adopt/messages.ts'
import { parseSource } from '../../../plugins/migration/adopt/source.ts'
import { sparkFinding } from '../../../plugins/migration/adopt/spark.ts'
import {
  newMetadata,
  type Properties,
  type Snapshot,
  type TableMetadata,
} from '../../../schemas/iceberg/metadata.ts'
import { schemaOf } from '../../../schemas/iceberg/schema.ts'
import { scratchFolder } from '../../support/cleanup.ts'

const FACTS = '{"batchWatermarkMs":0,"batchTimestampMs":1700,"conf":{"a":"b"}}'
const MINUTE_MS = 60_000
const OURS = { 'engine-name': 'icebridge' }

const batchText = (...sources: string[]): string => ['v1', FACTS, ...sources].join('\n')
const ofEpoch = (epoch: number, query = 'q'): Properties => ({
  [SPARK_QUERY]: query,
  [SPARK_EPOCH]: String(epoch),
})

/** A table whose snapshots, a minute apart, have these summaries, oldest first. */
function tableOf(...summaries: Properties[]): TableMetadata {
  const snapshots = summaries.map(
    (summary, index): Snapshot => ({
      'sequence-number': BigInt(index + 1),
      'snapshot-id': BigInt(index + 1),
      'parent-snapshot-id': BigInt(index),
      'timestamp-ms': (index + 1) * MINUTE_MS,
      'manifest-list': '',
      summary: { operation: 'append', ...summary },
    }),
  )
  const empty = newMetadata({ location: '', schema: schemaOf([]), properties: {} }, 'uuid', 0)
  return { ...empty, snapshots, 'current-snapshot-id': BigInt(snapshots.length) }
}

/** Batch N ends at offset 10 N. */
function checkpointOf(...epochs: number[]): Checkpoint {
  const batches = epochs.map((epoch) =>
    parseBatch(epoch, batchText(`{"t":{"0":${epoch * 10}}}`), 't'),
  )
  return { query_id: 'q', has_state: false, batches }
}

test('--from takes four kinds, in any case and with stray spaces', () => {
  expect(parseSource(' Spark: s3://b/c ')).toEqual({ kind: 'spark', checkpoint: 's3://b/c' })
  expect(parseSource('connect:a:b')).toEqual({ kind: 'connect', connector: 'a:b' })
  expect(parseSource('GROUP:Mixed')).toEqual({ kind: 'group', group: 'Mixed' })
  expect(parseSource('columns:p , o')).toEqual({ kind: 'columns', partition: 'p', offset: 'o' })
  for (const text of ['', 'spark:', 'flink:x', 'columns:p', 'columns:p,o,x', '/a/path']) {
    expect(() => parseSource(text), text).toThrow('--from must be')
  }
})

describe('a checkpoint', () => {
  const text = batchText(
    '-',
    '{"logOffset":3}',
    '7',
    '{"t":{"1":9007199254740993,"0":4},"u":{"0":1}}',
  )
  const batch = {
    epoch: 5,
    started_ms: 1700,
    ends: [{ 0: '4', 1: '9007199254740993' }],
    other_topics: ['u'],
  }

  test.each([
    ['as Spark writes it', (clean: string) => clean],
    ['with CRLF', (clean: string) => `${clean.replaceAll('\n', '\r\n')}\r\n`],
    ['with a BOM', (clean: string) => `\ufeff${clean}`],
    ['with stray spaces', (clean: string) => ` ${clean.replaceAll('\n', ' \n\t')}\n\n`],
  ])('reads %s', (_name, save) => {
    expect(parseBatch(5, save(text), 't')).toEqual(batch)
    expect(parseMetadata(save('{"id":"Q-1"}'))).toBe('q-1')
  })

  test('reads version 2, and a batch with no facts', () => {
    const named = 'v2\n\n0:-\npayments:{"t":{"0":4}}'
    expect(parseBatch(1, named, 't')).toMatchObject({ started_ms: 0, ends: [{ 0: '4' }] })
  })

  test('refuses what is damaged or newer', () => {
    expect(() => parseBatch(1, '', 't')).toThrow('offsets/1 does not begin with')
    expect(() => parseBatch(1, text.replace('v1', 'v9'), 't')).toThrow('does not begin with')
    expect(() => parseBatch(1, batchText(), 't')).toThrow('cut short')
    expect(() => parseBatch(1, text.slice(0, -9), 't')).toThrow('cut short')
    expect(() => parseMetadata('{"name":1}')).toThrow('has no query id')
  })

  test('is read from a folder, without its checksums and temporary files', async () => {
    const folder = await scratchFolder('checkpoint')
    await expect(readCheckpoint(folder, 't')).rejects.toThrow('has no metadata')
    await mkdir(join(folder, 'offsets'))
    await writeFile(join(folder, 'metadata'), '\ufeff{"id":"q"}\r\n')
    for (const name of ['9', '10']) await writeFile(join(folder, 'offsets', name), text)
    for (const name of ['.9.crc', '.11.a1.tmp']) await writeFile(join(folder, 'offsets', name), '')
    const { query_id, batches } = await readCheckpoint(pathToFileURL(folder).href, 't')
    expect([query_id, batches.map(({ epoch }) => epoch)]).toEqual(['q', [10, 9]])
    await expect(readCheckpoint(join(folder, 'none'), 't')).rejects.toThrow('Cannot read')
    await expect(readCheckpoint('hdfs:///job', 't')).rejects.toThrow('copy hdfs:///job')
  })
})

describe('where a query stopped', () => {
  const find = (table: TableMetadata, checkpoint = checkpointOf(3, 2, 1), topic = 't') =>
    sparkFinding(checkpoint, ancestry(table), topic)

  test('is in the table, behind upkeep and a mark, and not in the newest batch', () => {
    const upkeep = { operation: 'replace', 'added-records': '9', 'deleted-records': '9' }
    const mark = { ...markSummary(ancestry(tableOf(ofEpoch(2)))), ...OURS }
    const found = find(tableOf(ofEpoch(1), ofEpoch(2), upkeep, mark))
    expect(found).toMatchObject({ offsets: new Map([[0, 20n]]), warnings: [] })
  })

  test('ignores snapshots that were rolled back', () => {
    const table = { ...tableOf(ofEpoch(1), ofEpoch(2)), 'current-snapshot-id': 1n }
    expect(find(table).offsets).toEqual(new Map([[0, 10n]]))
  })

  test('is refused where it cannot be known', () => {
    const table = tableOf(ofEpoch(1), ofEpoch(2), {})
    const expired = { ...table, snapshots: table.snapshots.filter((_, index) => index !== 1) }
    expect(() => find(expired)).toThrow('its snapshots have expired')
    expect(() => find(table, checkpointOf(104, 103))).toThrow('rolled back')
    expect(() => find(table, checkpointOf(1))).toThrow('which the checkpoint lacks')
    expect(() => find(tableOf(ofEpoch(2), ofEpoch(0, 'next')))).toThrow('the Spark query next')
    expect(() => find(tableOf(ofEpoch(2), OURS))).toThrow('columns:_kafka_partition')
    const reading = (...sources: string[]) => ({
      ...checkpointOf(),
      batches: [parseBatch(2, batchText(...sources), 't')],
    })
    expect(() => find(table, reading('{"u":{"0":1}}'))).toThrow('does not read t, but u')
    expect(() => find(table, reading('{"t":{"0":1}}', '{"t":{"0":2}}'))).toThrow('more than once')
  })

  test('warns of state and of later rows', () => {
    const table = tableOf(ofEpoch(2), { 'added-records': '1' })
    expect(find(table, { ...checkpointOf(2), has_state: true }).warnings).toEqual([
      expect.stringContaining('Rows were added'),
      expect.stringContaining('keeps state'),
    ])
  })
})

test('a job has stopped when it has been silent for twice its usual gap', () => {
  const line = ancestry(tableOf(ofEpoch(0), ofEpoch(1), ofEpoch(2), { operation: 'replace' }))
  const waitAt = (minutes: number, more = {}) =>
    jobState({ line, ...more }, minutes * MINUTE_MS).wait_ms / MINUTE_MS
  expect([waitAt(4), waitAt(5)]).toEqual([1, 0])
  expect(waitAt(5, { batchStartedMs: 4 * MINUTE_MS })).toBe(1)
  expect(waitAt(1, { quietMs: 0 })).toBe(0)
  expect(waitAt(1, { line: line.slice(-1) })).toBe(0.5)
  expect(waitAt(0, { line: [] })).toBe(0)
})

test('only writers that feed the table after its adoption are intruders', () => {
  const table = tableOf(
    ofEpoch(1),
    { ...markSummary([]), ...OURS },
    { ...OURS, 'added-records': '5' },
    { operation: 'overwrite', 'added-records': '4', 'deleted-records': '5' },
    { 'flink.job-id': 'f' },
    { 'added-records': '1' },
  )
  const ids = (properties: Properties) =>
    intrusions({ ...table, properties }).map((one) => one['snapshot-id'])
  expect(ids({})).toEqual([6n, 5n])
  expect(ids({ [CHECKED_SEQUENCE]: '5' })).toEqual([6n])
})
