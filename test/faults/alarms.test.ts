// Stopping the compactor, the catalog or the registry raises its own alarm, wherever a user looks.
import { describe, expect, test } from 'vitest'
import type { Overview } from '../../plugins/monitor/views.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { batchOf, openWire } from '../interop/gateway/wire.ts'
import { avroValue } from '../interop/iceberg/rig.ts'
import { openDashboard } from '../support/browser.ts'
import { startStores } from '../support/cluster.ts'
import { connectClient } from '../support/connect.ts'
import { eventually } from '../support/eventually.ts'
import { startFaultProxy } from '../support/fault-proxy.ts'
import { startJavaCatalog } from '../support/java-catalog.ts'
import { statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startRegistry } from '../support/registry.ts'
import { startWorker, type Worker } from '../support/worker.ts'

const TOPIC = 'orders'
const BRISK = { 'compactor.interval.ms': 200 }
const TIGHT = { 'freshness.objective.ms': '2000' }
const CONSEQUENCE = /Records stay in the WAL|The table is not being updated|The table lags/

/** Waits until the topic has exactly these alarms, with these messages, everywhere. */
async function untilAlarms(worker: Worker, expected: Record<string, RegExp>): Promise<void> {
  const alarms = Object.entries(expected).map(([name, text]) => ({
    name,
    message: expect.stringMatching(text),
  }))
  await eventually(async () => {
    expect((await statusOf(worker, TOPIC)).alarms).toEqual(alarms)
    const { topics } = await worker.get<Overview>('/monitor/overview')
    expect(topics.find(({ name }) => name === TOPIC)?.alarms).toEqual(alarms)
    const metrics = await (await fetch(`${worker.url}/metrics`)).text()
    const raised = [...metrics.matchAll(/^icebridge_alarm\{.*\balarm="([^"]+)".*\} 1$/gm)]
    expect(raised.map(([, name]) => name).sort()).toEqual(Object.keys(expected))
  })
  const { stdout } = await worker.cli('status')
  const printed = [...stdout.matchAll(/^ALARM orders \((.+?)\): (.*)$/gm)]
  expect(printed.map(([, name, message]) => ({ name, message }))).toEqual(alarms)
  if (!lacks('chromium')) await expectOnPage(worker, expected)
}

async function expectOnPage(worker: Worker, expected: Record<string, RegExp>): Promise<void> {
  const { page, faults } = await openDashboard(worker)
  await eventually(async () => {
    const text = await page.locator('main').innerText()
    expect(text).toContain(TOPIC)
    for (const message of Object.values(expected)) expect(text).toMatch(message)
    expect(CONSEQUENCE.test(text)).toBe(Object.keys(expected).length > 0)
  })
  expect(faults).toEqual([])
  await page.close()
}

async function untilWell(worker: Worker, rows: number): Promise<void> {
  await eventually(async () =>
    expect(await statusOf(worker, TOPIC)).toMatchObject({ table_rows: rows }),
  )
  await untilAlarms(worker, {})
}

async function openTopic(worker: Worker, settings: Record<string, string> = {}) {
  const wire = await openWire(worker)
  await wire.create(TOPIC, settings)
  return async (batch = batchOf('{"id":1}')) =>
    expect(await wire.produce(TOPIC, batch)).toMatchObject({ errorCode: 0 })
}

/** Returns once no task of the connector runs, or after `resume` every one. */
async function steer(worker: Worker, connector: string, verb: 'pause' | 'stop' | 'resume') {
  const api = connectClient(worker)
  await api.expectStatus(verb === 'stop' ? 204 : 202, 'PUT', `/connectors/${connector}/${verb}`)
  await eventually(async () => {
    const status = await api.expectStatus(200, 'GET', `/connectors/${connector}/status`)
    return JSON.stringify(status).includes('RUNNING') === (verb === 'resume')
  })
}

describe('one worker', () => {
  test('a tight objective beats a long interval, for shared and copy tables', async () => {
    const worker = await startWorker({ 'compactor.interval.ms': 600_000 })
    const wire = await openWire(worker)
    const topics = { calm: {}, shared: TIGHT, copied: { ...TIGHT, 'iceberg.mode': 'copy' } }
    for (const [name, settings] of Object.entries(topics)) {
      await wire.create(name, settings)
      await wire.produce(name, batchOf('{"id":1}'))
    }
    await eventually(async () =>
      expect(await worker.get('/topics')).toMatchObject([
        { name: 'calm', table_rows: 0, freshness_objective_ms: 300_000, alarms: [] },
        { name: 'copied', table_rows: 1, freshness_objective_ms: 2000, alarms: [] },
        { name: 'shared', table_rows: 1, freshness_objective_ms: 2000, alarms: [] },
      ]),
    )
    expect((await worker.cli('status', 'shared')).stdout).toMatch(/OBJECTIVE\n.* 2 s\s*$/m)
    await expect(wire.create('bad', { 'freshness.objective.ms': 'soon' })).rejects.toThrow(
      /freshness\.objective\.ms.*soon/,
    )
    await worker.stop()
  })

  test('a paused or stopped connector raises its alarm, long before the objective', async () => {
    const worker = await startWorker(BRISK)
    const produce = await openTopic(worker)
    const cases = [
      ['icebridge-compactor', 'pause', 'compactor-stopped'],
      ['icebridge-compactor', 'stop', 'compactor-stopped'],
      ['iceberg-committer', 'pause', 'committer-stopped'],
    ] as const
    for (const [index, [connector, verb, alarm]] of cases.entries()) {
      await steer(worker, connector, verb)
      await produce()
      const text = new RegExp(`${connector} is ${verb}.*PUT /connectors/${connector}/resume`)
      await untilAlarms(worker, { [alarm]: text })
      await steer(worker, connector, 'resume')
      await untilWell(worker, index + 1)
    }
    await worker.stop()
  })

  test('a registry that is down raises compaction, and is why freshness is missed', async () => {
    const registry = await startRegistry()
    const schema = { type: 'record', name: 'Order', fields: [{ name: 'id', type: 'int' }] }
    const id = registry.register('orders-value', { schema: JSON.stringify(schema) })
    const worker = await startWorker({ 'schema.registry.url': registry.url })
    const produce = await openTopic(worker, TIGHT)
    await registry.switchOff()
    const value = avroValue(id, schema, { id: 1 })
    await produce(encodeRecords([{ timestamp: BigInt(Date.now()), key: null, value }]))
    const text = /Schema Registry cannot be read.*Check that it is up/
    await untilAlarms(worker, { compaction: text, freshness: text })
    await registry.switchOn()
    await untilWell(worker, 1)
    await worker.stop()
  })

  test.skipIf(lacks('java-catalog'))('a catalog that is down raises table-commit', async () => {
    const catalog = await startJavaCatalog()
    const proxy = await startFaultProxy(catalog.port)
    const uri = { 'iceberg.catalog.uri': `http://${proxy.address}` }
    const worker = await startWorker({ ...BRISK, ...catalog.settings, ...uri })
    const produce = await openTopic(worker)
    await produce()
    await untilWell(worker, 1)
    proxy.refuse()
    await produce()
    await untilAlarms(worker, { 'table-commit': /The catalog did not.*Check that the catalog/ })
    proxy.heal()
    await untilWell(worker, 2)
    await worker.stop()
  })
})

test.skipIf(lacks('postgres', 's3'))('a gateway tells that the only compactor died', async () => {
  const { settings } = await startStores()
  const [gateway, others] = await Promise.all([
    startWorker({ ...settings, roles: 'gateway' }),
    startWorker({ ...settings, ...BRISK, roles: 'compactor,tasks' }),
  ])
  const produce = await openTopic(gateway)
  await others.kill()
  await produce()
  await untilAlarms(gateway, { 'compactor-stopped': /No live worker.*compactor\. Start one/ })
  await others.restart()
  await untilWell(gateway, 1)
})
