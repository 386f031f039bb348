// A plain SELECT: current on a topic's table, and right on tables that others have written.
import { Kafka, logLevel, type Producer } from 'kafkajs'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import type { Scan } from '../../plugins/sql/select/table-reader.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { startJavaCatalog } from '../support/java-catalog.ts'
import { lacks } from '../support/needs.ts'
import { runPython } from '../support/python.ts'
import { type Row, sqlClient } from '../support/sql.ts'
import { startWorker, type Worker } from '../support/worker.ts'

interface Answer {
  readonly rows: Row[]
  readonly scan: Scan[]
  readonly notes: string[]
}

let worker: Worker

async function post(sql: string): Promise<Row & { results: Answer[] }> {
  const { status, body } = await sqlClient(worker).post(sql)
  return { ...body, status }
}

async function select(sql: string): Promise<Answer> {
  const answer = await post(sql)
  expect(answer.status, JSON.stringify(answer)).toBe(200)
  return answer.results.at(-1) as Answer
}

async function rows(sql: string): Promise<unknown[][]> {
  return (await select(sql)).rows.map(Object.values)
}

describe("a topic's table", () => {
  let kafka: Kafka
  let producer: Producer

  async function start(compactionMs: number): Promise<void> {
    worker = await startWorker({ 'compactor.interval.ms': `${compactionMs}`, 'wal.flush.ms': '10' })
    kafka = new Kafka({ brokers: [worker.bootstrapServers], logLevel: logLevel.NOTHING })
    producer = kafka.producer()
    await producer.connect()
  }

  async function stop(): Promise<void> {
    await producer.disconnect()
    await worker.kill()
  }

  async function create(topic: string, settings: Record<string, string> = {}): Promise<void> {
    const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }))
    const admin = kafka.admin()
    await admin.createTopics({ topics: [{ topic, numPartitions: 2, configEntries }] })
    await admin.disconnect()
  }

  function send(
    topic: string,
    values: readonly (Row | null)[],
    key?: string,
    to: Pick<Producer, 'send'> = producer,
  ) {
    const messages = values.map((value) => ({ key, value: value && JSON.stringify(value) }))
    return to.send({ topic, messages })
  }

  describe('before its first commit', () => {
    beforeAll(() => start(3_600_000))
    afterAll(stop)

    test('has the records, with their new fields', async () => {
      await create('Web.Clicks')
      expect(await rows('SELECT count(*) FROM web_clicks')).toEqual([[0]])
      await send('Web.Clicks', [{ id: 1 }])
      await send('Web.Clicks', [{ id: 2, page: { path: '/', tags: ['a'] } }])
      const expected = [
        [1, null],
        [2, { path: '/', tags: ['a'] }],
      ]
      for (const name of ['"Web.Clicks"', 'KAFKA.Web_Clicks']) {
        expect(await rows(`SELECT 'é', id, page FROM ${name} ORDER BY id`)).toEqual(
          expected.map((row) => ['é', ...row]),
        )
      }
      expect(await rows('SELECT count(*) FROM rejected_rows')).toEqual([[0]])
    })

    test('shows neither an open nor an aborted transaction', async () => {
      await create('payments')
      const payer = kafka.producer({ transactionalId: 'payer', idempotent: true })
      await payer.connect()
      const aborted = await payer.transaction()
      await send('payments', [{ id: 1 }], 'k', aborted)
      expect(await rows('SELECT count(*) FROM payments')).toEqual([[0]])
      await aborted.abort()
      const committed = await payer.transaction()
      await send('payments', [{ id: 2 }], 'k', committed)
      await committed.commit()
      await payer.disconnect()
      await eventually(async () => expect(await rows('SELECT id FROM payments')).toEqual([[2]]))
    })

    test('applies the upserts of a copy table', async () => {
      await create('early', { 'iceberg.mode': 'copy', 'iceberg.upsert': 'true' })
      await send('early', [{ n: 1 }, { n: 2 }], 'a')
      await send('early', [{ n: 3 }, null], 'b')
      expect(await rows('SELECT n FROM early')).toEqual([[2]])
    })

    test('reads a long tail in pieces', async () => {
      await create('bulk', { 'iceberg.mode': 'copy', 'iceberg.upsert': 'true' })
      for (let round = 0; round < 40; round++) {
        const messages = Array.from({ length: 1000 }, (_, key) => ({
          key: `${key}`,
          value: JSON.stringify({ round, [`pad_${round >> 4}`]: `${key}`.padEnd(250, 'x') }),
        }))
        await producer.send({ topic: 'bulk', messages })
      }
      const answer = await select('SELECT count(pad_2) AS n, min(round) AS round FROM bulk')
      expect(answer.rows).toEqual([{ n: 1000, round: 39 }])
      expect(answer.scan).toMatchObject([{ tail_records: 40_000 }])
    })

    test('joins streams, tables and common table expressions', async () => {
      await create('sales')
      await send('sales', [{ id: 1 }, { id: 2 }])
      await select("CREATE STREAM sold (id BIGINT) WITH ('topic'='sales', 'value.format'='json')")
      const sql = `WITH sales AS (SELECT id + 1 AS id FROM sales) SELECT id FROM sales JOIN sold USING (id)`
      expect(await rows(sql)).toEqual([[2]])
      await select('CREATE TABLE tens AS SELECT id * 10 AS ten FROM sold')
      await eventually(async () =>
        expect(await rows('SELECT * FROM tens ORDER BY 1')).toEqual([[10], [20]]),
      )
    })

    test('says which records a stream is read without', async () => {
      await create('mixed')
      await select("CREATE STREAM ids (id BIGINT) WITH ('topic'='mixed', 'value.format'='json')")
      expect(await select('SELECT id FROM ids')).toMatchObject({ rows: [], notes: [] })
      const messages = ['{"id":1}', '{"id":1.5}', 'x'].map((value) => ({ value, partition: 1 }))
      await producer.send({ topic: 'mixed', messages })
      expect(await select('SELECT id FROM ids')).toMatchObject({
        rows: [{ id: 1 }],
        notes: [
          "ids is read without 2 unparseable records, one at offset 1 of partition 1. The value's field id is 1.5, which does not fit BIGINT.",
        ],
      })
    })

    test("takes a recursive query's name for a table's before its UNION", async () => {
      await create('seeds')
      await send('seeds', [{ id: 1 }])
      const counting = (name: string): string =>
        `WITH RECURSIVE ${name} AS (SELECT id FROM ${name} UNION ALL SELECT id + 1 FROM ${name} WHERE id < 3)
         SELECT id FROM ${name} ORDER BY id`
      expect(await rows(counting('seeds'))).toEqual([[1], [2], [3]])
      expect((await post(counting('pg_settings'))).message).toContain('There is no stream')
    })

    test('points at a wrong name', async () => {
      await create('orders')
      await send('orders', [{ amount: 1 }])
      const table = await post('SELECT 1\nFROM ordrs')
      expect(table).toMatchObject({ line: 2, column: 6, hint: expect.stringContaining('orders') })
      const column = await post('SELECT 1 FROM orders\nWHERE amont = 1')
      expect(column).toMatchObject({ line: 2, column: 7 })
      expect(column.hint).toContain('amount')
    })
  })

  describe('under fast compaction', () => {
    beforeAll(() => start(300))
    afterAll(stop)

    test('counts every acknowledged record once', { timeout: 240_000 }, async () => {
      await create('counted')
      await create('copied', { 'iceberg.mode': 'copy' })
      await create('latest', { 'iceberg.mode': 'copy', 'iceberg.upsert': 'true' })
      const scans: Scan[] = []
      for (let n = 1; n <= 25; n++) {
        const value = { n, [`since_${Math.floor(n / 5)}`]: n }
        const topics = ['counted', 'copied', 'latest']
        await Promise.all(topics.map((topic) => send(topic, [value], `key-${n % 3}`)))
        const answer = await select(`SELECT (SELECT count(*) FROM counted) AS counted,
          (SELECT sum(n) FROM copied) AS copied, (SELECT list(n ORDER BY n) FROM latest) AS latest,
          (SELECT max(since_${Math.floor(n / 5)}) FROM copied) AS newest`)
        const latest = [n - 2, n - 1, n].filter((each) => each > 0)
        expect(answer.rows).toEqual([{ counted: n, copied: (n * (n + 1)) / 2, latest, newest: n }])
        expect(answer.notes).toEqual([])
        scans.push(...answer.scan)
      }
      const mixed = scans.filter((scan) => scan.files_read > 0 && scan.tail_records > 0)
      expect(new Set(mixed.map(({ table }) => table)).size).toBe(3)
    })

    test('goes back to a snapshot, by its id or its time', async () => {
      await create('history')
      await send('history', [{ id: 1 }])
      const [, id] = await eventually(async () => {
        const response = await fetch(`${worker.url}/iceberg/v1/namespaces/kafka/tables/history`)
        const found = /"current-snapshot-id":(\d+)/.exec(await response.text())
        expect(found).not.toBeNull()
        return found as RegExpExecArray
      })
      const then = new Date().toISOString()
      await send('history', [{ id: 2, extra: true }])
      for (const past of [`AT (VERSION => ${id})`, `FOR TIMESTAMP AS OF '${then}'`]) {
        const answer = await select(`SELECT * FROM history ${past}`)
        expect(answer.rows).toMatchObject([{ id: 1 }])
        expect(answer.rows[0]).not.toHaveProperty('extra')
      }
      const added = `SELECT id FROM history ANTI JOIN history old AT (VERSION => ${id}) USING (id)`
      expect(await rows(added)).toEqual([[2]])
      const tooEarly = await post("SELECT 1 FROM history AT (TIMESTAMP => '2001-01-01')")
      expect(tooEarly.hint).toContain(id)
      const prying = 'SELECT 1 FROM history AT (VERSION => (SELECT count(*) FROM pg_settings))'
      expect(await post(prying)).toMatchObject({
        message: expect.stringMatching(/subquery/i),
        line: 1,
      })
    })
  })
})

describe.skipIf(lacks('java-catalog', 'python'))("PyIceberg's tables", () => {
  beforeAll(async () => {
    const catalog = await startJavaCatalog()
    const script = new URL('select_tables.py', import.meta.url)
    await runPython(script, [catalog.uri, await scratchFolder('imported')])
    worker = await startWorker({ ...catalog.settings, 'sql.scratch.bytes': `${2 ** 20}` })
  }, 240_000)

  test('are read by field id at every depth', async () => {
    expect((await select('SELECT * FROM lake.evolved ORDER BY id')).rows).toEqual([
      {
        ...{ id: 1, note: null, region: 'north', address: { city: 'Ely', town: null } },
        ...{ items: [{ code: 'a', count: 2 }], stock: { k: { code: 'b', count: 3 } } },
      },
      {
        ...{ id: 2 ** 40, note: 'new', region: 'south', address: { city: 'Rye', town: 'x' } },
        ...{ items: [], stock: {} },
      },
    ])
  })

  test('are read by name mapping and partition, less their deletes', async () => {
    expect(
      await rows('SELECT region, list(id ORDER BY id) FROM lake.imported GROUP BY 1 ORDER BY 1'),
    ).toEqual([
      ['north', [2]],
      ['south', [1, 4]],
    ])
    expect(await rows('SELECT count(*) FROM lake.imported')).toEqual([[3]])
  })

  test('take a value of any type from a partition', async () => {
    expect(await rows('SELECT COLUMNS(*)::VARCHAR FROM lake.typed')).toEqual([
      ['1', '1970-01-03', '-2.56', '1970-01-01 00:00:01+00', '00:00:02', 'ab', 'true'],
    ])
  })

  test('are downloaded only in the columns that are used', async () => {
    expect(await rows('SELECT count(*), sum(id) FROM lake.wide')).toEqual([[3000, 4_498_500]])
    const whole = await post('SELECT max(noise) FROM lake.wide')
    expect(whole.message).toContain('sql.scratch.bytes')
  })

  test('are refused where a file is not Parquet', async () => {
    expect((await post('SELECT count(*) FROM lake.orc')).message).toContain('only Parquet')
  })

  test.each([
    ['WHERE id = 15', 1, 2],
    ['WHERE 20 <= r.id AND name IS NOT NULL', 10, 2],
    ["WHERE id IN (-1, '1', 2 * 11)", 2, 1],
    ['WHERE id BETWEEN 9 AND 10', 2, 1],
    ['WHERE id > 9.5', 20, 0],
    ['WHERE id = 1 OR id = 29', 2, 0],
    ["WHERE id::VARCHAR > '3'", 6, 0],
    ['WHERE price < 2.5', 10, 2],
    ["WHERE name = '1-a name longer than its bounds 19'", 1, 2],
    ['WHERE score > 100', 1, 0],
    ["WHERE day < '2024-01-05'", 4, 2],
    ["WHERE seen >= TIMESTAMP '2024-01-31' - INTERVAL 1 DAY", 1, 2],
    ['WHERE seen > now() - INTERVAL 1 DAY', 0, 3],
    ['JOIN lake.Ranges s ON s.id = r.id + 20 WHERE r.id = 1', 1, 0],
    ['JOIN lake.Ranges s ON s.id = r.id + 20 WHERE r.id = 1 AND s.id > 20', 1, 1],
    ['RIGHT JOIN (SELECT 1 AS one) ON id = one WHERE id IS NULL', 0, 0],
  ])('%s finds %i rows, and skips %i files', async (rest, count, skipped) => {
    const answer = await select(`SELECT count(*) AS n FROM lake.Ranges r ${rest}`)
    expect(answer.rows).toEqual([{ n: count }])
    expect(answer.scan).toMatchObject([{ files_read: 3 - skipped, files_skipped: skipped }])
  })
})
