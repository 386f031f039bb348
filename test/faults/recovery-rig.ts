// A whole worker without Kafka in this process, and backups of its SQLite database.
import { cpSync, readdirSync, rmSync } from 'node:fs'
import { cp, readdir, rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import compactor from '../../plugins/compactor/plugin.ts'
import diskless from '../../plugins/diskless/plugin.ts'
import { Log } from '../../plugins/diskless/service.ts'
import formats from '../../plugins/formats/plugin.ts'
import iceberg from '../../plugins/iceberg/plugin.ts'
import offsetMap from '../../plugins/offset-map/plugin.ts'
import parquet from '../../plugins/parquet/plugin.ts'
import recovery from '../../plugins/recovery/plugin.ts'
import { Recover, type Report, recoverer } from '../../plugins/recovery/recover.ts'
import storage from '../../plugins/storage/plugin.ts'
import topics from '../../plugins/topics/plugin.ts'
import type { Topic } from '../../plugins/topics/service.ts'
import { Worker } from '../../runtime/host/worker.ts'
import type { SettingTexts } from '../../runtime/settings.ts'
import { Rig } from '../interop/iceberg/rig.ts'
import { boot } from '../support/boot.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { testLog } from '../support/database.ts'
import type { Seen } from '../unit/log/batches.ts'
import { readAll, send } from '../unit/log/harness.ts'

const PARTS = [storage, topics, offsetMap, formats, parquet, diskless, compactor, iceberg].flat()

export const PROMPT = { 'compactor.interval.ms': '100', 'storage.delete.grace.ms': '0' }
export const NO_COMPACTION = { 'compactor.interval.ms': '3600000' }

export class Site extends Rig {
  send(topic: Topic, records: Buffer, partition = 0) {
    return send({ log: this.worker.get(Log) }, topic, records, partition)
  }

  read(topic: Topic, partition = 0, start = 0n): Promise<Seen[]> {
    return readAll({ log: this.worker.get(Log) }, topic, partition, start)
  }
}

export async function start(home: SettingTexts, settings: SettingTexts): Promise<Site> {
  return new Site(await boot([PARTS, recovery], { ...home, ...settings }))
}

/** For a worker that is meant to fail. */
export function unstartedWorker(home: SettingTexts): Worker {
  return new Worker([...PARTS, recovery], { ...home, ...NO_COMPACTION, 'rest.port': '0' }, testLog)
}

export async function recover(
  home: SettingTexts,
  onTopic?: Parameters<Recover>[0],
): Promise<Report> {
  const worker = new Worker([...PARTS, recoverer], { ...home, roles: 'tasks' }, testLog)
  try {
    await worker.startProviders()
    return await worker.service(Recover)(onTopic)
  } finally {
    await worker.stop()
  }
}

/** Copies the database of a stopped worker, and returns the way to put it back. */
export async function backUp({ 'data.dir': home }: SettingTexts): Promise<() => Promise<void>> {
  const backup = await scratchFolder('backup')
  // SQLite removes its side files when a closed handle is collected, which may be at any await.
  const ownFiles = () => readdirSync(home).filter((name) => name !== 'objects')
  for (const name of ownFiles()) cpSync(join(home, name), join(backup, name))
  return async () => {
    for (const name of ownFiles()) rmSync(join(home, name))
    await cp(backup, home, { recursive: true })
  }
}

export async function storedFiles(home: SettingTexts, folder = ''): Promise<string[]> {
  const root = join(home['data.dir'], 'objects', folder)
  const paths = (await readdir(root, { recursive: true })).map((name) => join(root, name))
  const found = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)))
  return paths.filter((_, index) => found[index]?.isFile()).sort()
}

/** Takes the journal back to what it is now, as if the worker had died before writing more. */
export async function markJournal(home: SettingTexts): Promise<() => Promise<void>> {
  const kept = await storedFiles(home, 'journal')
  return async () => {
    for (const path of await storedFiles(home, 'journal')) if (!kept.includes(path)) await rm(path)
  }
}
