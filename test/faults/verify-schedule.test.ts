// The scheduled `verify` on a standalone worker: what it reads, and when its alarm stands.
import { readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { afterEach, expect, test } from 'vitest'
import { batchOf, openWire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { startFaultProxy } from '../support/fault-proxy.ts'
import type { Status } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startS3 } from '../support/s3.ts'
import { startWorker, type Worker } from '../support/worker.ts'

interface Verified extends Status {
  id: string
  scheduled_verify?: {
    ran_at: string
    verified_to: number[]
    records_read: number
    error: string | null
  }
}

let worker: Worker
afterEach(() => worker.kill())

async function start(settings: object = {}): Promise<void> {
  worker = await startWorker({
    'compactor.interval.ms': 100,
    'verify.interval.ms': 200,
    ...settings,
  })
}

const statusOf = (topic: string) => worker.get<Verified>(`/topics/${topic}`)

const restartWith = (intervalMs: number) => worker.restart({ 'verify.interval.ms': intervalMs })

async function create(topic: string, mode: string): Promise<void> {
  await (await openWire(worker)).create(topic, { 'iceberg.mode': mode })
}

/** Resolves once the table has the rows. */
async function write(topic: string, ...names: string[]): Promise<void> {
  const rows = ((await statusOf(topic)).table_rows ?? 0) + names.length
  const values = names.map((name) => JSON.stringify({ to: name }))
  await (await openWire(worker)).produce(topic, batchOf(...values))
  await eventually(async () => expect((await statusOf(topic)).table_rows).toBe(rows))
}

function verifiedTo(topic: string, offset: number): Promise<Verified> {
  return eventually(async () => {
    const status = await statusOf(topic)
    expect(status.scheduled_verify).toMatchObject({ verified_to: [offset], error: null })
    return status
  })
}

async function filesOf(topic: string, folder: 'tables' | 'copies'): Promise<string[]> {
  const data = join(worker.dataDir, 'objects', folder, (await statusOf(topic)).id, 'data')
  const names = await readdir(data)
  return names.filter((name) => name.endsWith('.parquet')).map((name) => join(data, name))
}

/** Changes a name within a page of the copy table. Returns the repair. */
async function alter(topic: string, from: string, to: string): Promise<() => Promise<void>> {
  for (const path of await filesOf(topic, 'copies')) {
    const original = await readFile(path)
    if (!original.includes(from)) continue
    const altered = Buffer.from(original)
    altered.write(to, altered.indexOf(from))
    // Without these the file has no checksums, which would report it before any row is compared.
    for (const mark of ['ICEB', 'icebridge.blocks']) altered.write('x', altered.indexOf(mark))
    await writeFile(path, altered)
    return () => writeFile(path, original)
  }
  throw new Error(`No file of ${topic} has ${from}.`)
}

/** Verifies two records, adds three while the schedule is off, and alters the row at offset 3. */
async function plantDifference(topic: string): Promise<() => Promise<void>> {
  await start()
  await create(topic, 'copy')
  await write(topic, 'ann', 'bob')
  await verifiedTo(topic, 2)
  await restartWith(-1)
  await write(topic, 'al', 'maria', 'zoe')
  const repair = await alter(topic, 'maria', 'mario')
  await restartWith(200)
  await eventually(async () => expect((await statusOf(topic)).alarms).toHaveLength(1))
  return repair
}

test.each([
  { mode: 'shared', folder: 'tables' },
  { mode: 'copy', folder: 'copies' },
] as const)('a second run reads only what is new in a $mode table', async ({ mode, folder }) => {
  await start()
  await create(mode, mode)
  await write(mode, 'ann', 'bob', 'cy', 'dee', 'eve')
  expect((await verifiedTo(mode, 5)).scheduled_verify?.records_read).toBe(10)
  // A run that opened one of these would raise the alarm.
  for (const path of await filesOf(mode, folder)) await rm(path)
  await write(mode, 'fay', 'gus')
  expect(await verifiedTo(mode, 7)).toMatchObject({ scheduled_verify: { records_read: 4 } })
  expect((await statusOf(mode)).alarms.map(({ name }) => name)).not.toContain('table-differs')
  expect((await fetch(`${worker.url}/topics/${mode}/verify`)).status).toBe(404)
  expect((await worker.cli('verify', mode)).status).toBe(1)
})

test('a difference raises the alarm and holds the cursor, until a run finds it repaired', async () => {
  const repair = await plantDifference('payees')
  expect((await worker.cli('verify', 'payees')).status).toBe(1)
  const manual = await worker.get('/topics/payees/verify')
  const ranAt = (await statusOf('payees')).scheduled_verify?.ran_at
  await eventually(async () => (await statusOf('payees')).scheduled_verify?.ran_at !== ranAt)
  const message = /offset 3: the table's row differs.*Run "icebridge verify payees"/
  expect(await statusOf('payees')).toMatchObject({
    alarms: [{ name: 'table-differs', message: expect.stringMatching(message) }],
    scheduled_verify: { verified_to: [2] },
  })

  await repair()
  await verifiedTo('payees', 5)
  expect((await statusOf('payees')).alarms).toEqual([])
  expect(await worker.get('/topics/payees/verify')).toEqual(manual)
})

test('a manual verify that finds them equal clears the alarm', async () => {
  const repair = await plantDifference('refunds')
  await restartWith(-1)
  await repair()
  expect((await statusOf('refunds')).alarms).toHaveLength(1)
  expect((await worker.cli('verify', 'refunds')).status).toBe(0)
  expect((await statusOf('refunds')).alarms).toEqual([])
})

test('finds nothing while files are compacted, merged and expired', async () => {
  await start({ 'storage.delete.grace.ms': 200 })
  const topics = {
    merged: {},
    'short-log': { 'retention.ms': '2000' },
    'short-table': { 'iceberg.retention.ms': '2000' },
    copied: { 'iceberg.mode': 'copy', 'retention.ms': '4000' },
    upserted: { 'iceberg.mode': 'copy', 'iceberg.upsert': 'true', 'iceberg.upsert.columns': 'id' },
  }
  const wire = await openWire(worker)
  for (const [topic, settings] of Object.entries(topics)) {
    await wire.create(topic, { 'iceberg.snapshot.retention.ms': '3000', ...settings })
  }
  const alarms = new Set<string>()
  for (let round = 0; round < 25; round++) {
    for (const topic of Object.keys(topics)) {
      await wire.produce(topic, batchOf(`{"id":${round % 7}}`, `{"id":${round + 7}}`))
      for (const { name } of (await statusOf(topic)).alarms) alarms.add(name)
    }
  }
  for (const topic of Object.keys(topics)) {
    for (const { name } of (await verifiedTo(topic, 50)).alarms) alarms.add(name)
  }
  expect(alarms).not.toContain('table-differs')
})

// A run waits two minutes for the store before it gives up.
test.skipIf(lacks('s3'))('an outage is no difference', { timeout: 400_000 }, async () => {
  const s3 = await startS3()
  const proxy = await startFaultProxy(s3.port)
  const { settings } = await s3.createBucket()
  await start({ ...settings, 's3.endpoint': `http://${proxy.address}` })
  await create('orders', 'shared')
  await write('orders', 'ann')
  await verifiedTo('orders', 1)
  await restartWith(-1)
  await write('orders', 'bob')
  await restartWith(10_000)
  proxy.refuse()
  const hasFailed = async () => Boolean((await statusOf('orders')).scheduled_verify?.error)
  await eventually(hasFailed, { timeoutMs: 240_000, intervalMs: 1000 })
  const { alarms, scheduled_verify: verified } = await statusOf('orders')
  expect(alarms.map(({ name }) => name)).not.toContain('table-differs')
  expect(verified?.verified_to).toEqual([1])
  proxy.heal()
  await verifiedTo('orders', 2)
})
