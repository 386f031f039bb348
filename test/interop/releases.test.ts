// Today's worker opens a copy of the data directory of each release, finds it whole, and goes on.
import { readdirSync, readFileSync } from 'node:fs'
import { cp, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { beforeAll, describe, expect, test } from 'vitest'
import { VERSION } from '../../runtime/version.ts'
import { OffsetFetch } from '../../schemas/kafka/codec.ts'
import { initCompression } from '../../schemas/kafka/compression.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { WireProducer } from '../faults/wire-producer.ts'
import { type Acknowledged, type Log, recordsOf, rowsOf } from '../fixture/acknowledged.ts'
import { CENTURIES_MS, connectAs, read, SECURED, send, untilInTable } from '../fixture/client.ts'
import { draftOf } from '../fixture/traffic.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { startRegistry } from '../support/registry.ts'
import { click } from '../support/shop.ts'
import { sqlClient } from '../support/sql.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { batchOf, only, type Wire } from './gateway/wire.ts'

const FOLDER = new URL('../fixture/releases/', import.meta.url)
const RELEASES = readdirSync(FOLDER).filter((name) => /^\d/.test(name))
/** Nothing may expire, in whatever year this runs. */
const TIMELESS = {
  'offsets.retention.minutes': CENTURIES_MS / 60_000,
  'producer.id.expiration.ms': CENTURIES_MS,
  'transactional.id.expiration.ms': CENTURIES_MS,
}

test('this release has its fixture: npm run generate:fixture', () => {
  expect(RELEASES).toContain(VERSION)
})

describe.each(RELEASES)('the data directory of %s', (release) => {
  const kept = (name: string): URL => new URL(`${release}/${name}`, FOLDER)
  const text = readFileSync(kept('acknowledged.json'), 'utf8')
  const { schemas, logs, groupOffsets, lastBatch, open, reader }: Acknowledged = JSON.parse(text)
  const tabled = logs.filter(({ columns }) => columns.length > 0)
  let worker: Worker
  let wire: Wire

  async function expectLog(log: Log): Promise<void> {
    const partitions = await Promise.all(log.ends.map((_, at) => read(wire, log.topic, at)))
    expect(
      partitions.flatMap(({ records }) => records),
      log.topic,
    ).toEqual(recordsOf(log))
    expect(
      partitions.map(({ end }) => end),
      log.topic,
    ).toEqual(log.ends)
  }

  /** The snapshots alone, without the records that a plain SELECT would add from the log. */
  async function expectTables(): Promise<void> {
    const selects = tabled.map(
      ({ topic, columns }) => `SELECT _kafka_partition, _kafka_offset, ${columns}
        FROM kafka.${topic} FOR TIMESTAMP AS OF '9000-01-01 00:00:00' ORDER BY 1, 2;`,
    )
    const { body } = await sqlClient(worker).post(selects.join('\n'))
    expect(body).toMatchObject({ results: tabled.map((log) => ({ rows: rowsOf(log) })) })
  }

  beforeAll(async () => {
    await initCompression()
    const registry = await startRegistry()
    for (const { subject, ...schema } of schemas) registry.register(subject, schema)
    const dataDir = await scratchFolder('release')
    await cp(kept('objects'), join(dataDir, 'objects'), { recursive: true })
    await writeFile(join(dataDir, 'metadata.db'), gunzipSync(readFileSync(kept('metadata.db.gz'))))
    worker = await startWorker({
      ...SECURED,
      ...TIMELESS,
      'data.dir': dataDir,
      'schema.registry.url': registry.url,
      // With no compactor yet, what was left in the WAL is read from there.
      roles: 'gateway',
    })
    wire = await connectAs(worker, 'admin')
  })

  test('has every committed record at its offset, byte for byte', async () => {
    for (const log of logs) if (log.topic !== open.topic) await expectLog(log)
  })

  test("has the groups' offsets", async () => {
    for (const { group, topic, partition, offset, metadata } of groupOffsets) {
      const { topics } = await wire.call(OffsetFetch, 7, { groupId: group, topics: null })
      const committed = { committedOffset: BigInt(offset), metadata }
      expect(topics).toMatchObject([
        { name: topic, partitions: [{ partitionIndex: partition, ...committed }] },
      ])
    }
  })

  test('admits a stored user to what the ACLs allow', async () => {
    const own = await connectAs(worker, reader.user)
    expect((await own.latest(reader.topic)).errorCode).toBe(ErrorCode.NONE)
    expect((await own.latest(open.topic)).errorCode).toBe(ErrorCode.TOPIC_AUTHORIZATION_FAILED)
  })

  test("recognizes a producer's retry", async () => {
    const answer = await wire.produce(lastBatch.topic, Buffer.from(lastBatch.bytes, 'hex'))
    expect(answer).toMatchObject({ errorCode: 0, baseOffset: BigInt(lastBatch.offset) })
  })

  test('aborts the transaction that was left open', async () => {
    await WireProducer.start(wire, open.transactionalId, true)
    const { baseOffset } = await wire.produce(open.topic, batchOf('afterwards'))
    const { records } = await eventually(async () => {
      const found = await read(wire, open.topic)
      return found.end > baseOffset && found
    })
    expect(BigInt(only(records).offset)).toBe(baseOffset)
  })

  describe('once all its work goes on', () => {
    beforeAll(async () => {
      // The oldest record again, which displaces a row in Parquet where keys count.
      for (const log of tabled) await send(wire, log, log.records.slice(0, 1))
      const clicks = logs.find(({ topic }) => topic === 'clicks') as Log
      const later = [click(8, 'bob'), ...[20, 20.1, 20.2].map((minute) => click(minute, 'ann'))]
      await send(wire, clicks, later.map(draftOf))
      await worker.restart({ roles: 'gateway,tasks,compactor', 'compactor.interval.ms': 100 })
      wire = await connectAs(worker, 'admin')
    })

    test('has the old and the new records in its tables and its logs', async () => {
      for (const log of tabled) await untilInTable(worker, log)
      // A compacted topic is cleaned a little later.
      for (const log of tabled) await eventually(() => expectLog(log))
      await eventually(expectTables)
    })

    test("closes the query's open window with the clicks of both releases", async () => {
      const sql = sqlClient(worker)
      await sql.until('per_town', { state: 'RUNNING', rows_written: 3, rows_late: 0 })
      const select = 'SELECT MINUTE(window_start) AS m, town, clicks FROM per_town ORDER BY 1, 2'
      expect(await sql.run(select)).toEqual([
        { m: 0, town: 'Leeds', clicks: 1 },
        { m: 5, town: 'Leeds', clicks: 3 },
        { m: 5, town: 'York', clicks: 2 },
      ])
    })
  })
})
