// With a bit of a stored object flipped, SQL gives the right answer or names the object.
import { readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Kafka, logLevel } from 'kafkajs'
import { beforeAll, describe, expect, test } from 'vitest'
import type { Sandbox } from '../../plugins/sql/engine/sandbox.ts'
import { Fetcher, rangeOf } from '../../plugins/sql/select/fetcher.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { DATA } from '../../schemas/iceberg/manifest.ts'
import { decodeManifestList } from '../../schemas/iceberg/manifest-list.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { unreadable } from '../../schemas/parquet/layout.ts'
import { FIRST_VALUE_ID } from '../../schemas/rows/kafka-columns.ts'
import { eventually } from '../support/eventually.ts'
import { startEngine } from '../support/sandbox.ts'
import { sqlClient } from '../support/sql.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { message } from '../unit/copy/rig.ts'
import { startParquet, TOPIC } from '../unit/parquet/harness.ts'
import { sweepFlips } from './flip-sweep.ts'
import { flipBit } from './mutations.ts'

const STRIDE_BYTES = 3

const payments = (count: number) =>
  Array.from({ length: count }, (_, id) => ({ amount: (id * 7919) % 1009, note: `payment ${id}` }))

async function sweepOneColumn(sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  const { parquet, objects } = await startParquet({}, { 'parquet.row.group.bytes': '1024' })
  const input = [0, 1].map((partition) => ({
    partition,
    batches: encodeRecords(payments(30).map((payment) => message(payment))),
  }))
  const { file } = await parquet.write(TOPIC, input)
  const fetcher = new Fetcher(sandbox, signal)
  const listed = { ...file, url: file.key, content: DATA, sequence: 1n, partition: '' }
  const amounts = async (bytes: Buffer): Promise<unknown[]> => {
    const { path } = await fetcher.fetch(
      { ...listed, equalityIds: [] },
      async (range) => rangeOf(bytes, range),
      { wantedIds: [FIRST_VALUE_ID], mapping: undefined },
    )
    return sandbox.rows(`SELECT f${FIRST_VALUE_ID} AS amount FROM '${path}'`)
  }
  const object = await objects.get(file.key)
  expect(await amounts(object)).toContainEqual({ amount: 856n })
  const { mishandled, reportedCount } = await sweepFlips(file.key, object, [amounts], STRIDE_BYTES)
  expect(mishandled).toEqual([])
  // The other columns are not read.
  expect(reportedCount).toBeGreaterThan(file.footerBytes / STRIDE_BYTES)
  expect(reportedCount).toBeLessThan(Math.floor(object.length / STRIDE_BYTES))
}

test('a file of which one column is read', async () => {
  const engine = await startEngine({ 'sql.statement.timeout.ms': '900000' })
  await engine.forStatement(new AbortController().signal, sweepOneColumn)
})

describe('in a worker', () => {
  const FLIPS = 8
  let worker: Worker

  /** The newest object under `prefix` whose path matches. */
  async function find(prefix: string, pattern: RegExp): Promise<{ key: string; path: string }> {
    const root = join(worker.dataDir, 'objects')
    const names = await readdir(join(root, prefix), { recursive: true })
    const key = join(prefix, names.findLast((name) => pattern.test(name)) ?? 'none')
    return { key, path: join(root, key) }
  }

  async function spoil(path: string, position?: number): Promise<void> {
    const bytes = await readFile(path)
    await writeFile(path, flipBit(bytes, position ?? bytes.length >> 1, 0))
  }

  beforeAll(async () => {
    worker = await startWorker({ 'compactor.interval.ms': '300', 'wal.flush.ms': '10' })
    const kafka = new Kafka({ brokers: [worker.bootstrapServers], logLevel: logLevel.NOTHING })
    const [admin, producer] = [kafka.admin(), kafka.producer()]
    await admin.createTopics({ topics: [{ topic: 'payments' }] })
    await producer.connect()
    const messages = payments(500).map((payment) => ({ value: JSON.stringify(payment) }))
    await producer.send({ topic: 'payments', messages })
    await Promise.all([admin.disconnect(), producer.disconnect()])
    await eventually(async () => {
      const { body } = await sqlClient(worker).post('SELECT count(*) FROM payments')
      expect(body.results[0].scan).toMatchObject([{ files_read: 1, tail_records: 0 }])
    })
  })

  test.each([
    ['a data file', /\.parquet$/],
    ['a manifest', /-m\d+\.avro$/],
    ['a manifest list', /snap-.*\.avro$/],
  ])('%s under a SELECT', async (_name, pattern) => {
    const { key, path } = await find('tables', pattern)
    const object = await readFile(path)
    const select = async (bytes: Buffer): Promise<unknown> => {
      await writeFile(path, bytes)
      const sql = 'SELECT count(*), sum(hash(p)) FROM (SELECT * FROM payments WHERE amount > 9) p'
      const { status, body } = await sqlClient(worker).post(sql)
      if (status === 200) return body.results[0].rows
      throw new IcebridgeError('corrupt', body.message)
    }
    const outcome = await sweepFlips(key, object, [select], Math.ceil(object.length / FLIPS))
    await writeFile(path, object)
    expect(outcome.mishandled).toEqual([])
    expect(outcome.reportedCount).toBeGreaterThan(FLIPS / 2)
  })

  test('every byte of a manifest list', async () => {
    const { key, path } = await find('tables', /snap-.*\.avro$/)
    const read = (bytes: Buffer) =>
      Promise.resolve(bytes)
        .then(decodeManifestList)
        .catch((error: unknown) => Promise.reject(unreadable(key, error)))
    expect((await sweepFlips(key, await readFile(path), [read])).mishandled).toEqual([])
  })

  test("a continuous query's state, and the log under a stream", async () => {
    const sql = sqlClient(worker)
    await sql.run(`
      CREATE STREAM paid (amount BIGINT) WITH ('topic'='payments', 'value.format'='json');
      CREATE TABLE daily AS SELECT sum(amount) AS total, window_end
        FROM TUMBLE(paid, SIZE 1 DAY) GROUP BY window_end`)
    await sql.until('daily', { rows_read: 500 })
    await worker.kill()
    const [state, file] = [await find('sql', /\.parquet$/), await find('tables', /\.parquet$/)]
    await spoil(state.path)
    await spoil(file.path, 100)
    await worker.restart()
    const { body } = await sql.post('SELECT sum(amount) FROM paid')
    expect(body.message).toContain(file.key)
    await sql.until('daily', { error: expect.stringContaining(state.key) })
  })
})
