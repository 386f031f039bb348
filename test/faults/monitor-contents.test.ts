// A topic's table, latest records, dead letters and bills, as a standalone worker serves them.
import avro from 'avsc'
import { beforeAll, describe, expect, test } from 'vitest'
import { DIALECTS, freshLocation } from '../support/database.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, kafkaClient } from '../support/kafka.ts'
import { startRegistry } from '../support/registry.ts'
import { startWorker, type Worker } from '../support/worker.ts'

const ORDER = { type: 'record', name: 'Order', fields: [{ name: 'cents', type: 'int' }] }
const BROKEN = Buffer.from([0, 0, 0, 9, 9, 1])

describe.each(DIALECTS)('on %s', (dialect) => {
  let worker: Worker
  const get = (part) => worker.get(`/monitor/topics/orders/${part}`)

  beforeAll(async () => {
    const { url } = await freshLocation(dialect)
    const registry = await startRegistry()
    const prefix = Buffer.alloc(5)
    prefix.writeInt32BE(registry.register('orders-value', { schema: JSON.stringify(ORDER) }), 1)
    worker = await startWorker({
      'schema.registry.url': registry.url,
      'compactor.interval.ms': 500,
      ...(url && { 'metadata.url': url }),
    })
    await createTopic(worker, 'orders', { partitions: 1 })
    const type = avro.Type.forSchema(ORDER)
    const messages = Array.from({ length: 30 }, (_, cents) => ({
      key: `order-${cents}`,
      value: cents === 25 ? BROKEN : Buffer.concat([prefix, type.toBuffer({ cents })]),
    }))
    const producer = kafkaClient(worker.bootstrapServers).producer()
    await producer.connect()
    await producer.send({ topic: 'orders', messages })
    await producer.disconnect()
    await eventually(async () => expect((await get('table')).snapshots[0]?.total_rows).toBe(30))
  })

  test('the latest records come newest first, decoded by their schema', async () => {
    const records = await get('records')
    expect(records).toHaveLength(20)
    expect(records[0]).toMatchObject({ offset: '29', key: 'order-29', value: '{"cents":29}' })
    expect(records[4].value).toBe(`0x${BROKEN.toString('hex')}`)
  })

  test('a dead letter has its bytes and its reason', async () => {
    const letters = await get('dead-letters')
    expect(letters).toMatchObject([{ offset: '25', key: 'order-25', value: '0x000000090901' }])
    expect(letters[0].error).toContain('2313')
  })

  test('the table lists its columns', async () => {
    const { name, columns } = await get('table')
    expect(name).toBe('kafka.orders')
    expect(columns).toContainEqual(expect.objectContaining({ name: 'cents', type: 'int' }))
  })

  test('both bills follow from what was counted', async () => {
    const { running, as_classic } = await get('cost')
    const costOf = (bill, item) => bill.lines.find((line) => line.item === item).cost
    for (const item of ['storage', 'PUTs']) expect(costOf(running, item), item).toBeGreaterThan(0)
    expect(costOf(running, 'cross-zone consume')).toBe(0)
    expect(costOf(as_classic, 'cross-zone replication')).toBeGreaterThan(0)
    expect(costOf(as_classic, 'table PUTs')).toBeLessThan(costOf(running, 'PUTs'))
  })

  test.each(['table', 'records', 'dead-letters', 'cost'])(
    'an unknown topic has no %s',
    async (part) => {
      expect((await fetch(`${worker.url}/monitor/topics/nope/${part}`)).status).toBe(404)
    },
  )
})
