// The topics that queries write: made, filled and purged by a worker, with Kafka and without.
import { beforeAll, describe, expect, test, vi } from 'vitest'
import classic from '../../plugins/classic/plugin.ts'
import compactor from '../../plugins/compactor/plugin.ts'
import { reservePorts } from '../../plugins/demo/ports.ts'
import diskless from '../../plugins/diskless/plugin.ts'
import { Log } from '../../plugins/diskless/service.ts'
import formats from '../../plugins/formats/plugin.ts'
import { Creations } from '../../plugins/gateway/creations.ts'
import gateway from '../../plugins/gateway/plugin.ts'
import { TopicAdmin, Upstream } from '../../plugins/gateway/service.ts'
import iceberg from '../../plugins/iceberg/plugin.ts'
import { Catalog, Tables } from '../../plugins/iceberg/service.ts'
import offsetMap from '../../plugins/offset-map/plugin.ts'
import parquet from '../../plugins/parquet/plugin.ts'
import type { Sandbox } from '../../plugins/sql/engine/sandbox.ts'
import { commitOutput, type OutputBatch, type Placed } from '../../plugins/sql/output/commit.ts'
import { encodeOutput, encodeRejects } from '../../plugins/sql/output/encode.ts'
import type { OutputNeeds } from '../../plugins/sql/output/needs.ts'
import { ensureRejects } from '../../plugins/sql/output/rejects.ts'
import { createOutput, purgeOutput, type WantedOutput } from '../../plugins/sql/output/topics.ts'
import standalone from '../../plugins/standalone/plugin.ts'
import storage from '../../plugins/storage/plugin.ts'
import { Storage } from '../../plugins/storage/service.ts'
import topics from '../../plugins/topics/plugin.ts'
import { Topics } from '../../plugins/topics/service.ts'
import transactions from '../../plugins/transactions/plugin.ts'
import { Database } from '../../runtime/services.ts'
import type { SettingTexts } from '../../runtime/settings.ts'
import { type Booted, boot } from '../support/boot.ts'
import { atEnd } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { kafkaTool, startKafka } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { startSandbox } from '../support/sandbox.ts'
import { readTable } from '../support/table.ts'
import { COLUMNS, fillOutput, outputOf, TWO_ROWS } from '../unit/sql/output-rows.ts'

const STORAGE = [topics, storage, offsetMap, formats, parquet, diskless, iceberg, compactor]
const PLUGINS = [...STORAGE, classic, transactions, standalone, gateway]

let worker: Booted
let needs: OutputNeeds
let sandbox: Sandbox

async function start(settings: SettingTexts): Promise<void> {
  const ports = await reservePorts()
  atEnd(ports.release)
  const quick = { 'compactor.interval.ms': '200', 'storage.delete.grace.ms': '1000' }
  worker = await boot(PLUGINS, { 'gateway.port': `${ports.first}`, ...quick, ...settings })
  sandbox = await startSandbox()
  needs = {
    database: worker.get(Database),
    topics: worker.get(Topics),
    topicAdmin: worker.get(TopicAdmin),
    log: worker.get(Log),
    tables: worker.get(Tables),
    catalog: worker.get(Catalog),
  }
}

function wanted(name: string, more: Partial<WantedOutput> = {}): WantedOutput {
  return { name, topic: name, kind: 'table', columns: COLUMNS, partitions: 2, ...more }
}

async function twoRows(topicId: string, kind: 'stream' | 'table'): Promise<OutputBatch[]> {
  await fillOutput(sandbox, TWO_ROWS)
  return encodeOutput(sandbox, needs, outputOf(kind, topicId))
}

async function written(output: WantedOutput): Promise<string> {
  const { topicId } = await createOutput(needs, output)
  const kind = output.kind === 'table' ? 'table' : 'stream'
  await commitOutput(needs, await twoRows(topicId, kind), async () => undefined)
  await eventually(async () => expect((await needs.tables.progress(topicId))?.rowCount).toBe(2n))
  return topicId
}

async function endsOf(topicId: string): Promise<bigint[]> {
  return (await needs.log.bounds(topicId)).map(({ highWatermark }) => highWatermark)
}

function everywhere(): void {
  test('creating is safe to repeat, also at once, until the topic has rows', async () => {
    const output = wanted('again', { table: 'shop.again' })
    const [first, second] = await Promise.all([1, 2].map(() => createOutput(needs, output)))
    expect(second).toEqual({ topicId: first?.topicId, table: 'shop.again' })
    expect(await written(output)).toBe(first?.topicId)
    await expect(createOutput(needs, output)).rejects.toThrow('has been written to')
    await expect(createOutput(needs, wanted('other', { table: 'shop.again' }))).rejects.toThrow(
      'The table shop.again already exists',
    )
  })

  test("someone else's topic, a bad name and a reserved column are refused", async () => {
    await worker.get(Upstream).createTopic({ name: 'theirs', partitions: 2, settings: {} })
    await expect(createOutput(needs, wanted('theirs'))).rejects.toThrow(
      'topic theirs already exists',
    )
    await expect(createOutput(needs, wanted('a b'))).rejects.toMatchObject({ kind: 'invalid' })
    const columns = [{ name: '_Kafka_x', type: { kind: 'BIGINT' } }] as const
    await expect(createOutput(needs, wanted('kept', { columns }))).rejects.toThrow('is reserved')
  })

  test('rows and rejected rows commit together or not at all', async () => {
    const { topicId } = await createOutput(needs, wanted('atomic'))
    const rows = await twoRows(topicId, 'table')
    await sandbox.run(`INSERT INTO rejects (reason, "offset") VALUES ('late', 5)`)
    const batches = [...rows, ...(await encodeRejects(sandbox, needs, 'atomic')), ...rows]
    const rejectsId = (await ensureRejects(needs)).id
    const fence = (): Promise<void> => Promise.reject(new Error('fenced'))
    await expect(commitOutput(needs, batches, fence)).rejects.toThrow('fenced')
    const astray = rows.map((batch) => ({ ...batch, partition: 9 }))
    await expect(commitOutput(needs, [...batches, ...astray], fence)).rejects.toThrow('not stored')
    expect([await endsOf(topicId), await endsOf(rejectsId)]).toEqual([[0n, 0n], [0n]])

    const position = { topicId, partition: 1, offset: 0n }
    const woken = needs.log.waitForData([position], 600_000, new AbortController().signal)
    let placed: readonly Placed[] = []
    await commitOutput(needs, batches, async (_transaction, offsets) => {
      placed = offsets
    })
    await woken
    expect(placed).toEqual([
      { topicId, partition: 0, firstOffset: 0n, endOffset: 2n },
      { topicId, partition: 1, firstOffset: 0n, endOffset: 2n },
      { topicId: rejectsId, partition: 0, firstOffset: 0n, endOffset: 1n },
    ])
    expect([await endsOf(topicId), await endsOf(rejectsId)]).toEqual([[2n, 2n], [1n]])
  })

  test('a purge frees both names and every file', async () => {
    const first = await written(wanted('purged'))
    expect(await purgeOutput(needs, first)).toBe(true)
    expect(await purgeOutput(needs, first)).toBe(true)
    expect(await written(wanted('purged'))).not.toBe(first)
    await eventually(async () => {
      const keys: string[] = []
      for await (const { key } of worker.get(Storage).objects.list(`tables/${first}/`))
        keys.push(key)
      expect(keys).toEqual([])
    })
  })
}

describe('without Kafka', () => {
  beforeAll(() => start({}))
  everywhere()

  test.skipIf(lacks('python'))('PyIceberg sees exact types', async () => {
    await written(wanted('typed'))
    const { columns, rows } = await readTable(worker, 'kafka.typed')
    expect(columns).toMatchObject({
      whole: 'int',
      big: 'long',
      single: 'float',
      money: 'decimal(38, 2)',
      'it\'s "odd"': 'string',
      raw: 'binary',
      day: 'date',
      local: 'timestamp',
      instant: 'timestamptz',
      grid: 'list<list<int>>',
      counts: 'map<string, string>',
      place: expect.stringContaining('post code'),
    })
    expect(rows).toMatchObject([
      { big: 2n ** 63n - 1n, 'it\'s "odd"': '\ufeffé"\\\n', local: 1_704_164_645_123_456n },
      { big: null, place: null, _kafka_timestamp: 2_000_000n },
    ])
  })
})

describe.skipIf(lacks('kafka'))('with Kafka', () => {
  let bootstrap: SettingTexts
  beforeAll(async () => {
    bootstrap = { 'bootstrap.servers': (await startKafka()).bootstrapServers }
    await start(bootstrap)
  })
  everywhere()

  test("the shell is fenced, and Java's consumer reads the stream", async () => {
    await written(wanted('seen', { kind: 'stream' }))
    const { settings } = await worker.get(Upstream).describeConfigs('seen')
    expect(settings).toMatchObject({ 'max.message.bytes': '78', 'retention.ms': '-1' })
    const { stdout } = await kafkaTool('console-consumer', [
      ...['--bootstrap-server', `127.0.0.1:${worker.settings['gateway.port']}`, '--topic', 'seen'],
      ...['--partition', '0', '--offset', 'earliest', '--max-messages', '1'],
    ])
    expect(stdout).toContain('"big":9223372036854775807')
  })

  test('a worker that is no gateway finishes a creation that was cut short', async () => {
    await worker.stop()
    await start({ ...worker.settings, ...bootstrap, roles: 'tasks,compactor' })
    vi.spyOn(Creations.prototype, 'finish').mockRejectedValueOnce(new Error('crashed'))
    await expect(createOutput(needs, wanted('cut'))).rejects.toThrow('crashed')
    expect(await endsOf(await written(wanted('cut')))).toEqual([1n, 1n])
  })
})
