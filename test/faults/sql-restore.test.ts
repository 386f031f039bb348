// What becomes of continuous queries when the database is restored from a backup.
import { cp, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { atEnd, scratchFolder } from '../support/cleanup.ts'
import { createTopic, kafkaClient } from '../support/kafka.ts'
import { sqlClient } from '../support/sql.ts'
import { icebridge, startWorker } from '../support/worker.ts'

const COPY = 'CREATE TABLE copied AS SELECT cents FROM orders'

/** Everything but the bucket. */
async function copyDatabase(from: string, to: string): Promise<void> {
  const own = async (folder: string) => (await readdir(folder)).filter((name) => name !== 'objects')
  for (const name of await own(to)) await rm(join(to, name), { recursive: true })
  for (const name of await own(from))
    await cp(join(from, name), join(to, name), { recursive: true })
}

test('a query that has written since the backup repeats nothing, and can be made again', async () => {
  const worker = await startWorker({ 'wal.flush.ms': 10, 'lease.ms': 3000 })
  const sql = sqlClient(worker)
  await createTopic(worker, 'orders')
  const producer = kafkaClient(worker.bootstrapServers).producer()
  await producer.connect()
  atEnd(() => producer.disconnect())
  const order = () => producer.send({ topic: 'orders', messages: [{ value: '{"cents":5}' }] })
  await order()
  await sql.say(`CREATE STREAM orders (cents BIGINT); ${COPY}`)
  await sql.until('copied', { rows_written: 1 })
  await worker.stop()
  const backup = await scratchFolder('backup')
  await copyDatabase(worker.dataDir, backup)

  await worker.restart()
  await order()
  await sql.say('CREATE TABLE newer AS SELECT cents FROM orders')
  for (const name of ['copied', 'newer']) await sql.until(name, { rows_written: 2 })
  await worker.stop()
  await copyDatabase(backup, worker.dataDir)
  const recovery = await icebridge(['recover', '--set', `data.dir=${worker.dataDir}`])
  expect(recovery.stdout, recovery.stderr).toContain('The database is recovered')

  await worker.restart()
  await sql.until('copied', { state: 'FAILED', error: expect.stringContaining('restored') })
  expect(await sql.run('SHOW QUERIES')).toHaveLength(1)
  const totals = 'SELECT (SELECT count(*) FROM copied) AS copied, count(*) AS newer FROM newer'
  expect(await sql.run(totals)).toEqual([{ copied: 2, newer: 2 }])
  await sql.say(`DROP TABLE copied PURGE; ${COPY}`)
  await sql.until('copied', { state: 'RUNNING', rows_written: 2 })
  expect(await sql.run(totals)).toEqual([{ copied: 2, newer: 2 }])
})
