// SQL reads what Confluent's serializers write, from classic and diskless topics.
import type { Message } from 'kafkajs'
import { beforeAll, describe, expect, test } from 'vitest'
import classic from '../../plugins/classic/plugin.ts'
import compactor from '../../plugins/compactor/plugin.ts'
import { reservePorts } from '../../plugins/demo/ports.ts'
import diskless from '../../plugins/diskless/plugin.ts'
import formats from '../../plugins/formats/plugin.ts'
import { Formats } from '../../plugins/formats/service.ts'
import gateway from '../../plugins/gateway/plugin.ts'
import iceberg from '../../plugins/iceberg/plugin.ts'
import offsetMap from '../../plugins/offset-map/plugin.ts'
import parquet from '../../plugins/parquet/plugin.ts'
import records from '../../plugins/records/plugin.ts'
import type { Sandbox } from '../../plugins/sql/engine/sandbox.ts'
import { registryColumns } from '../../plugins/sql/input/columns.ts'
import { loadRelation } from '../../plugins/sql/input/load.ts'
import type { InputNeeds } from '../../plugins/sql/input/needs.ts'
import storage from '../../plugins/storage/plugin.ts'
import topics from '../../plugins/topics/plugin.ts'
import { Topics } from '../../plugins/topics/service.ts'
import transactions from '../../plugins/transactions/plugin.ts'
import { Records } from '../../runtime/hosted/records.ts'
import { boot } from '../support/boot.ts'
import { atEnd } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { type Cluster, createTopic, kafkaClient, startKafka } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { runPython } from '../support/python.ts'
import { startRegistry } from '../support/registry.ts'
import { startSandbox } from '../support/sandbox.ts'
import { declared } from '../unit/sql/input-rig.ts'

const STORAGE = [topics, storage, offsetMap, formats, parquet, diskless, iceberg, compactor]
const PLUGINS = [...STORAGE, classic, transactions, gateway, records]
const FRAMED = ['avro', 'protobuf', 'json_schema'].flatMap((format) => [
  `${format}-prefix`,
  `${format}-header`,
])
const KINDS = ['json-prefix', ...FRAMED]
const ORDERS = Array.from({ length: 12 }, (_, number) => ({
  id: 2n ** 62n + BigInt(number),
  qty: BigInt((number % 10) - 2 + (number % 2) * 2 ** 32),
  skus: ['s0', 's1'].slice(0, number % 3).join(),
  channel: number % 2 === 1 ? 'web' : null,
}))

describe.skipIf(lacks('kafka') || lacks('python'))('with Kafka', () => {
  let worker: Cluster
  let needs: InputNeeds
  let sandbox: Sandbox
  let registryUrl: string
  beforeAll(async () => {
    const [kafka, registry] = await Promise.all([startKafka(), startRegistry()])
    registryUrl = registry.url
    const ports = await reservePorts()
    atEnd(ports.release)
    const { get } = await boot(PLUGINS, {
      'bootstrap.servers': kafka.bootstrapServers,
      'schema.registry.url': registryUrl,
      'gateway.port': `${ports.first}`,
    })
    worker = { bootstrapServers: `127.0.0.1:${ports.first}` }
    needs = { records: get(Records), formats: get(Formats), topics: get(Topics) }
    sandbox = await startSandbox()
  })

  /** Selects from the declared relation, as `t`. */
  async function read(topic: string, declaration: string, select: string): Promise<unknown[]> {
    const { signal } = new AbortController()
    const columns = declaration.includes('(') ? [] : await registryColumns(needs, topic, signal)
    await sandbox.run('DROP VIEW IF EXISTS t')
    await loadRelation(sandbox, needs, { ...declared(declaration, columns), topic }, 't', signal)
    return sandbox.rows(select)
  }

  describe.for(['classic', 'diskless'])('a %s topic', (place) => {
    const configs = place === 'diskless' ? { 'diskless.enable': 'true' } : {}
    beforeAll(async () => {
      const names = KINDS.map((kind) => `${kind}-${place}`)
      for (const topic of names) await createTopic(worker, topic, { partitions: 3, configs })
      const script = new URL('produce_orders.py', import.meta.url)
      await runPython(script, [worker.bootstrapServers, registryUrl, ...names])
    })

    test.for(KINDS)('in %s gives its committed orders, under both schemas', async (kind) => {
      const columns = FRAMED.includes(kind)
        ? ''
        : '(id BIGINT, qty BIGINT, lines ARRAY<STRUCT<sku VARCHAR>>, channel VARCHAR)'
      const select = `SELECT id, qty, array_to_string([line.sku FOR line IN lines], ',') AS skus, channel FROM t ORDER BY id`
      const reading = () => read(`${kind}-${place}`, `CREATE STREAM t ${columns}`, select)
      await eventually(async () => expect(await reading()).toEqual(ORDERS))
    })

    test("with no subject takes its columns from its newest record's schema", async () => {
      const topic = `copied-${place}`
      await createTopic(worker, topic, { partitions: 2, configs })
      const total = () => read(topic, 'CREATE STREAM t', 'SELECT sum(n)::INTEGER AS n FROM t')
      await expect(total()).rejects.toThrow(/List them in the statement/)
      const registered = await fetch(`${registryUrl}/subjects/elsewhere/versions`, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({
          schema: '{"type":"record","name":"R","fields":[{"name":"N","type":"int"}]}',
        }),
      })
      const { id } = (await registered.json()) as { id: number }
      await send(
        topic,
        Array.from({ length: 300 }, () => ({ value: Buffer.of(0, 0, 0, 0, id, 2) })),
      )
      expect(await total()).toEqual([{ n: 300 }])
    })

    test('as a changelog gives the latest row of each key that is left', async () => {
      const topic = `prices-${place}`
      await createTopic(worker, topic, { partitions: 2, configs })
      const changes = [
        ['a', '{"price":1}'],
        ['b', '{"price":2}'],
        ['a', '{"price":3}'],
        ['b', null],
        ['a', 'oops'],
      ] as const
      await send(
        topic,
        changes.map(([key, value]) => ({ key, value })),
      )
      const changelog = 'CREATE CHANGELOG t (sku VARCHAR, price INTEGER, PRIMARY KEY (sku))'
      expect(await read(topic, changelog, 'FROM t')).toEqual([{ sku: 'a', price: 3 }])
    })
  })

  async function send(topic: string, messages: Message[]): Promise<void> {
    const producer = kafkaClient(worker.bootstrapServers).producer()
    await producer.connect()
    await producer.send({ topic, messages }).finally(() => producer.disconnect())
  }
})
