// `verify` on a copy table whose files Spark has rewritten.
import { describe, expect, test } from 'vitest'
import { batchOf, DISKLESS_CONFIG, openWire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { startKafka } from '../support/kafka.ts'
import { BRISK, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker } from '../support/worker.ts'
import { startSpark } from './spark.ts'

const RECORDS = 3000

describe.skipIf(lacks('kafka', 'python'))('verify', () => {
  test("reads Spark's files, and finds what Spark changes in them", async () => {
    const kafka = await startKafka()
    const worker = await startWorker({ ...BRISK, 'bootstrap.servers': kafka.bootstrapServers })
    const wire = await openWire(worker)
    await wire.create('orders', { ...DISKLESS_CONFIG, 'iceberg.mode': 'copy' })
    const values = Array.from(
      { length: RECORDS },
      (_, id) => `{"id":${id},"tags":["a"],"to":{"fee":${id}.5}}`,
    )
    await wire.produce('orders', batchOf(...values))
    await eventually(async () => (await statusOf(worker, 'orders')).table_rows === RECORDS)
    const spark = await startSpark({ lake: `${worker.url}/iceberg` })
    const table = 'lake.kafka.orders'
    const verdict = async (status: number, words: RegExp, topic = 'orders'): Promise<void> => {
      const stdout = expect.stringMatching(words)
      expect(await worker.cli('verify', topic)).toMatchObject({ status, stdout })
    }

    await spark(
      `ALTER TABLE ${table} SET TBLPROPERTIES ('write.parquet.row-group-size-bytes'='4096')`,
    )
    await spark(`CALL lake.system.rewrite_data_files(table => 'kafka.orders', strategy => 'sort',
      sort_order => 'id DESC', options => map('rewrite-all', 'true'))`)
    await verdict(0, /log \/ table +rows +0-2999 +3000 \/ 3000/)
    await spark(`ALTER TABLE ${table} ADD COLUMN remark string`)
    await spark(`UPDATE ${table} SET remark = 'seen' WHERE id = 5`)
    await verdict(0, /were not compared: remark/)
    await spark(`DELETE FROM ${table} WHERE id = 1234`)
    await verdict(1, /offset 1234: the table lacks it/)
    await spark(`ALTER TABLE ${table} SET TBLPROPERTIES ('write.delete.mode'='merge-on-read')`)
    await spark(`DELETE FROM ${table} WHERE id = 7`)
    await verdict(0, /found rows +0-2999 +2999 \/ 2999.*has delete files/s)
    await spark(`UPDATE ${table} SET tags = array('b') WHERE id = 2000`)
    await verdict(1, /offset 2000: the table's row differs/)

    const upserts = {
      'iceberg.mode': 'copy',
      'iceberg.upsert': 'true',
      'iceberg.upsert.columns': 'id',
    }
    await wire.create('accounts', { ...DISKLESS_CONFIG, ...upserts })
    for (const rows of [100, 200]) {
      await wire.produce('accounts', batchOf(...values.slice(0, 100)))
      await eventually(async () => (await statusOf(worker, 'accounts')).table_rows === rows)
    }
    await spark(`CALL lake.system.rewrite_data_files(table => 'kafka.accounts',
      options => map('rewrite-all', 'true'))`)
    await verdict(0, /live rows +0-199 +100 \/ 100/, 'accounts')
    await spark('DELETE FROM lake.kafka.accounts WHERE id = 42')
    await verdict(1, /offset 142: it is its key's latest, and has no live row/, 'accounts')
  })
})
