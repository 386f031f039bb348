// Standalone workers as brokers: their ids, what they know of each other's topics, and their commands.
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { Metadata } from '../../schemas/kafka/codec.ts'
import { ErrorCode, isRetriable } from '../../schemas/kafka/error-codes.ts'
import { batchOf, only, openWire, valuesOf, type Wire } from '../interop/gateway/wire.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { startStores } from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import { lacks } from '../support/needs.ts'
import { startWorker } from '../support/worker.ts'

async function clusterOf(wire: Wire) {
  const request = { topics: [{ name: 'orders' }] }
  const { brokers, clusterId, topics } = await wire.call(Metadata, 12, request)
  const { leaderEpoch } = only(only(topics).partitions)
  return { ids: brokers.map(({ nodeId }) => nodeId), clusterId, leaderEpoch }
}

describe('one worker', () => {
  test('is the same broker after kill -9, and serves the commands that need no Kafka', async () => {
    const worker = await startWorker({ 'compactor.interval.ms': 100 })
    const wire = await openWire(worker)
    await wire.create('orders')
    await wire.produce('orders', batchOf('{"id":1}', '{"id":2}'))
    const before = await clusterOf(wire)
    expect(before).toEqual({
      ids: [0],
      clusterId: expect.stringMatching(/^\w[\w-]{21}$/),
      leaderEpoch: 0,
    })
    expect(await worker.get('/')).toMatchObject({ kafka_cluster_id: before.clusterId })
    await worker.kill()
    await worker.restart()
    expect(await clusterOf(await openWire(worker))).toEqual(before)

    expect((await worker.cli('status')).stdout).toMatch(/orders +diskless/)
    await eventually(async () => {
      const report = JSON.parse((await worker.cli('verify', 'orders', '--json')).stdout)
      expect(report).toMatchObject({ differs: false, table: 'kafka.orders' })
      expect(JSON.stringify(report.comparisons)).not.toContain('kafka')
    })
    const commands = ['plan orders', 'migrate orders', 'migrate ord*', 'rollback orders']
    for (const command of [...commands, 'cancel orders', 'finalize orders']) {
      const { status, stderr } = await worker.cli(...command.split(' '))
      expect([command, status, stderr]).toEqual([command, 1, expect.stringContaining('no Kafka')])
    }
  })

  test("runs a user's source and sink", async () => {
    const folder = await scratchFolder()
    const output = join(folder, 'output')
    const plugin = `
      import { appendFile } from 'node:fs/promises'
      import { sink, source } from 'icebridge'
      const records = [{ topic: 'orders', value: 'from a source' }]
      export default [
        source({ name: 'Once', start: () => ({ poll: async () => records.splice(0) }) }),
        sink({ name: 'File', start: () => ({
          put: (given) => appendFile(${JSON.stringify(output)}, given.map(({ value }) => value).join()),
        }) }),
      ]`
    await writeFile(join(folder, 'plugin.mjs'), plugin)
    const worker = await startWorker({ 'plugin.path': folder })
    const wire = await openWire(worker)
    await wire.create('orders')
    for (const name of ['Once', 'File']) {
      const config = { 'connector.class': name, ...(name === 'File' && { topics: 'orders' }) }
      const headers = { 'content-type': 'application/json' }
      const request = { method: 'PUT', headers, body: JSON.stringify(config) }
      expect((await fetch(`${worker.url}/connectors/${name}/config`, request)).status).toBe(201)
    }
    await eventually(async () => expect(await readFile(output, 'utf8')).toBe('from a source'))
    expect(valuesOf(await wire.fetch({ orders: 0n }))).toEqual({ orders: ['from a source'] })
  })
})

test.skipIf(lacks('postgres', 's3'))('two workers are one cluster', async () => {
  const { settings, postgres } = await startStores()
  const own = { ...settings, 'broker.id.retention.ms': 3000, 'lease.ms': 10_000 }
  const [first, second] = await Promise.all([startWorker(own), startWorker(own)])
  const [one, other] = [await openWire(first), await openWire(second)]

  for (const name of ['a', 'b', 'c', 'orders']) {
    await one.call(Metadata, 12, { topics: [{ name }], allowAutoTopicCreation: true })
    expect(await other.produce(name, batchOf(name))).toMatchObject({ errorCode: 0, baseOffset: 0n })
  }
  expect((await other.produce('absent', batchOf('x'))).errorCode).toBe(
    ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  )
  const both = await clusterOf(one)
  expect(both).toMatchObject({ ids: [0, 1], leaderEpoch: 1 })
  expect(await clusterOf(other)).toEqual(both)

  await second.stop()
  expect(await clusterOf(one)).toEqual(both)
  await eventually(async () => {
    expect(await clusterOf(await openWire(first))).toMatchObject({
      ids: { length: 1 },
      leaderEpoch: 2,
    })
  })

  await postgres.stop()
  const cutOff = await openWire(first)
  expect((await cutOff.describe('orders')).errorCode).toBe(ErrorCode.NONE)
  expect((await cutOff.describe('absent')).errorCode).toBe(ErrorCode.LEADER_NOT_AVAILABLE)
  expect(isRetriable((await cutOff.produce('absent', batchOf('x'))).errorCode)).toBe(true)
  await postgres.start()
  await eventually(async () => {
    expect((await (await openWire(first)).produce('orders', batchOf('y'))).errorCode).toBe(0)
  })
})
