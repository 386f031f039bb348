// A data directory at another path: its tables follow, as PyIceberg sees them.
import { cp, readdir, rename, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { followMove } from '../../plugins/iceberg/moved-tables.ts'
import { DirectoryStore } from '../../plugins/storage/directory.ts'
import { batchOf, openWire } from '../interop/gateway/wire.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { openDatabaseAt, testLog } from '../support/database.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic } from '../support/kafka.ts'
import { statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { readTable } from '../support/table.ts'
import { icebridge, startWorker, type Worker } from '../support/worker.ts'
import { backUp } from './recovery-rig.ts'

const TOPICS = { shared: {}, copied: { 'iceberg.mode': 'copy', 'iceberg.partition.by': 'id' } }

const startAt = (dataDir: string): Promise<Worker> =>
  startWorker({ 'data.dir': dataDir, 'compactor.interval.ms': 100 })

/** Ids count from 1. */
async function add(worker: Worker, id: number): Promise<void> {
  const wire = await openWire(worker)
  for (const [topic, configs] of Object.entries(TOPICS)) {
    if (id === 1) await createTopic(worker, topic, { configs })
    await wire.produce(topic, batchOf(`{"id":${id}}`))
    await eventually(async () => (await statusOf(worker, topic)).table_rows === id)
  }
}

async function expectToGoOn(dataDir: string): Promise<void> {
  const worker = await startAt(dataDir)
  await add(worker, 2)
  for (const topic of Object.keys(TOPICS)) {
    const { rows, files, snapshotIds } = await readTable(worker, `kafka.${topic}`)
    expect(rows).toMatchObject([{ id: 1n }, { id: 2n }])
    for (const file of files) expect(file).toContain(dataDir)
    const first = await readTable(worker, `kafka.${topic}`, { snapshotId: snapshotIds[0] })
    expect(first.rows).toMatchObject([{ id: 1n }])
    expect((await statusOf(worker, topic)).alarms).toEqual([])
  }
  await worker.stop()
}

async function places(): Promise<[old: string, fresh: string]> {
  const folder = await scratchFolder('moves')
  return [join(folder, 'old'), join(folder, 'a new place')]
}

async function metadataFiles(dataDir: string): Promise<string[]> {
  const paths = await readdir(dataDir, { recursive: true })
  return paths.filter((path) => path.includes('/metadata/')).map((path) => join(dataDir, path))
}

async function fill(dataDir: string): Promise<void> {
  const worker = await startAt(dataDir)
  await add(worker, 1)
  await worker.stop()
}

describe.skipIf(lacks('python'))('tables go on', () => {
  test('in a copy, which leaves the original alone', async () => {
    const [old, fresh] = await places()
    await fill(old)
    await cp(old, fresh, { recursive: true })
    const before = await readdir(old, { recursive: true })
    // As Hadoop leaves them. They do not fit the rewritten files.
    for (const path of await metadataFiles(fresh)) {
      await writeFile(join(dirname(path), `.${basename(path)}.crc`), '')
    }
    await expectToGoOn(fresh)
    expect((await metadataFiles(fresh)).filter((path) => path.endsWith('.crc'))).toEqual([])
    expect(await readdir(old, { recursive: true })).toEqual(before)
  })

  test('after a move that was cut short, and taken back', async () => {
    const [old, fresh] = await places()
    await fill(old)
    await rename(old, fresh)
    const database = await openDatabaseAt({ dataDir: fresh })
    const objects = await DirectoryStore.open(join(fresh, 'objects'))
    const put = objects.put.bind(objects)
    objects.put = (key, chunks) =>
      key.endsWith('.json') ? Promise.reject(new Error('The disk is full.')) : put(key, chunks)
    await followMove(database, objects, testLog)
    await database.close()
    await rename(fresh, old)
    await expectToGoOn(old)
  })

  test('when a backup from before them is recovered elsewhere', async () => {
    const [old, fresh] = await places()
    await (await startAt(old)).stop()
    const restore = await backUp({ 'data.dir': old })
    await fill(old)
    await restore()
    await rename(old, fresh)
    const recovered = await icebridge(['recover', '--set', `data.dir=${fresh}`])
    expect(recovered, recovered.stderr).toMatchObject({ status: 0 })
    await expectToGoOn(fresh)
  })

  test('once mended, after a recovery that reported them as unable to move', async () => {
    const [old, fresh] = await places()
    await (await startAt(old)).stop()
    const restore = await backUp({ 'data.dir': old })
    await fill(old)
    await restore()
    await rename(old, fresh)
    const folders = new Set((await metadataFiles(fresh)).map(dirname))
    for (const folder of folders) await writeFile(join(folder, 'torn.avro'), 'no manifest')
    const recovered = await icebridge(['recover', '--set', `data.dir=${fresh}`])
    expect(recovered, recovered.stderr).toMatchObject({ status: 0 })
    for (const topic of Object.keys(TOPICS)) {
      expect(recovered.stdout).toContain(`the table kafka.${topic} cannot move`)
    }
    expect(recovered.stdout).toContain('Note the exceptions above')
    for (const folder of folders) await rm(join(folder, 'torn.avro'))
    await expectToGoOn(fresh)
  })
})
