// The bounds on series, and scrapes that go on whatever a plugin does.
import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { Traffic } from '../../../plugins/gateway/traffic.ts'
import { ownerOf } from '../../../plugins/storage/meter.ts'
import storage from '../../../plugins/storage/plugin.ts'
import { Storage } from '../../../plugins/storage/service.ts'
import { MetricRegistry } from '../../../runtime/metrics/registry.ts'
import { SHARED } from '../../../runtime/metrics/tallies.ts'
import { batchOf } from '../../interop/gateway/wire.ts'
import { boot } from '../../support/boot.ts'
import { testLog } from '../../support/database.ts'
import { Scrape, scrape } from '../../support/metrics.ts'

function newRegistry(): MetricRegistry {
  return new MetricRegistry({ topics: 2, pairs: 3 }, testLog, 1)
}

/** Each series' value, by the values of its labels. */
async function shown(metrics: MetricRegistry, name: string): Promise<Record<string, number>> {
  const found = new Scrape(await metrics.scrape()).find(`icebridge_${name}`)
  return Object.fromEntries(found.map(({ labels, value }) => [Object.values(labels).join(), value]))
}

test('topics beyond the limit add up, but of times the worst is shown', async () => {
  const metrics = newRegistry()
  const samples = [...'dcba'].map((topic, index) => [{ topic }, index + 1] as const)
  const bytes = metrics.gauge('some_bytes', 'Help.', ['topic'])
  bytes.replace(samples)
  metrics.gauge('some_seconds', 'Help.', ['topic']).replace(samples)
  expect(await shown(metrics, 'some_bytes')).toEqual({ a: 4, b: 3, _other: 3 })
  expect(await shown(metrics, 'some_seconds')).toEqual({ a: 4, b: 3, _other: 2 })
  bytes.replace([[{ topic: 'd' }, 1]])
  expect(await shown(metrics, 'some_bytes')).toEqual({ d: 1 })
})

test("pairs have their own limit, and a group's name stays text", async () => {
  const metrics = newRegistry()
  const odd = 'a"} 1\n\\,topic:'
  const groups = [odd, 'b', 'c', 'd', 'e']
  const lag = metrics.gauge('lag', 'Help.', ['topic', 'group'])
  lag.replace(groups.map((group) => [{ topic: 't', group }, 1]))
  expect(await shown(metrics, 'lag')).toEqual({
    [`t,${odd}`]: 1,
    't,b': 1,
    't,c': 1,
    '_other,_other': 2,
  })
})

test('a refresh that fails or hangs leaves the last values, and is never run twice at once', async () => {
  const metrics = newRegistry()
  metrics.gauge('kept', 'Help.').replace([[{}, 7]])
  const runs = { failing: 0, hanging: 0 }
  metrics.beforeScrape(() => {
    runs.failing++
    throw new Error('down')
  })
  metrics.beforeScrape(() => new Promise(() => runs.hanging++))
  expect(await shown(metrics, 'kept')).toEqual({ '': 7 })
  expect(await shown(metrics, 'kept')).toEqual({ '': 7 })
  expect(runs).toEqual({ failing: 2, hanging: 1 })
})

test('traffic names the first topics, and a deleted one makes room', async () => {
  const metrics = newRegistry()
  const shells = { hasNoKafka: false, nameOf: () => Promise.reject(new Error('down')) }
  const traffic = new Traffic(metrics, { topicOf: () => undefined }, shells)
  const records = batchOf('one', 'two')
  const produce = (name: string, topicId = ''): void => {
    const partitionData = [0, 1].map((index) => ({ index, records }))
    const outcomes = [0, 1].map((index) => ({ index, errorCode: index }))
    traffic.produced({ name, topicId, partitionData }, outcomes, 'classic')
  }
  for (const name of 'zyabz') produce(name)
  produce('', 'an id that Kafka cannot name')
  traffic.forget('y')
  produce('c')
  await nextTurn()
  expect(await shown(metrics, 'produced_records_total')).toEqual({
    'z,classic': 4,
    'c,classic': 2,
    '_other,classic': 6,
  })
  expect(metrics.tallies.producedBytes.take().get('a')).toBe(records.length)
  expect(metrics.tallies.producedBytes.take().size).toBe(0)
})

test("a request is a topic's if all of its keys are", () => {
  const [one, other] = ['a'.repeat(22), 'b'.repeat(22)]
  expect(ownerOf([`prefix/tables/${one}/data/x`, `copies/${one}/y`])).toBe(one)
  expect(ownerOf([`tables/${one}/x`, `tables/${other}/x`])).toBe(SHARED)
  expect(ownerOf(['wal/x', `tables/${one}/x`])).toBe(SHARED)
})

test('a read-only login may scrape, and sees the operations on a directory', async () => {
  const token = 'a-token-for-prometheus-alone'
  const { url, get } = await boot([storage], {
    'rest.auth.admin.tokens': 'root:a-token-for-the-administrator',
    'rest.auth.readonly.tokens': `prometheus:${token}`,
  })
  await expect(scrape(url)).rejects.toThrow('401')
  const written = async (): Promise<number | undefined> => {
    const found = await scrape(url, { authorization: `Bearer ${token}` })
    return found.value('icebridge_object_store_bytes_total', { operation: 'put' })
  }
  const before = (await written()) ?? 0
  await get(Storage).wal.put('wal/x', [Buffer.alloc(3), Buffer.alloc(4)])
  expect(await written()).toBe(before + 7)
})
