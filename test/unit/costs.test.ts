// A topic's bills, against sums done by hand.
import { expect, test } from 'vitest'
import { billsOf } from '../../plugins/monitor/cost/bills.ts'
import { ratesFrom } from '../../plugins/monitor/cost/rates.ts'
import { countsOf, SHARED } from '../../plugins/monitor/cost/usage-store.ts'

const GIB = 2 ** 30
const MONTH = 730 * 3600
const prices = {
  'price.disk.gib.month': 0.1,
  'price.storage.gib.month': 0.02,
  'price.cross.zone.gib': 0.02,
  'price.put.thousand': 0.005,
  'price.get.thousand': 0.0004,
}
const rates = {
  writtenBytes: (300 * GIB) / MONTH,
  fetchedBytes: (600 * GIB) / MONTH,
  puts: 1_000_000 / MONTH,
  gets: 10_000_000 / MONTH,
  tablePuts: 200_000 / MONTH,
}
const site = { prices, zones: 3, gatewayZones: 3 }
// Disks 30, replication 12, produce 4 and consume 8.
const KAFKA = 54

test('a diskless topic pays for its objects and requests, where Kafka would for disks and zones', () => {
  const footprint = { isInKafka: false, kafkaBytes: 100 * GIB, replicas: 3, objectBytes: 50 * GIB }
  const { running, asClassic } = billsOf(rates, footprint, site)
  expect(running.total).toBeCloseTo(1 + 5 + 4)
  expect(asClassic.total).toBeCloseTo(KAFKA + 1 + 1)
  expect(billsOf(rates, footprint, { ...site, gatewayZones: 0 }).running.total).toBeCloseTo(10 + 12)
})

test('a classic topic pays for Kafka, and a mirrored one for both', () => {
  const classic = { isInKafka: true, kafkaBytes: 100 * GIB, replicas: 3, objectBytes: undefined }
  expect(billsOf(rates, classic, site).running.total).toBeCloseTo(KAFKA)
  const mirrored = { ...classic, objectBytes: 50 * GIB }
  expect(billsOf(rates, mirrored, site).running.total).toBeCloseTo(KAFKA + 10)
})

test("the WAL's requests are divided by logged bytes, and none is lost", () => {
  const used = (counts) => {
    const all = countsOf((name) => counts[name] ?? 0)
    return { total: all, recent: all, sinceMs: 0 }
  }
  const usage = new Map([
    [SHARED, used({ puts: 400 })],
    ['big', used({ logged_bytes: 3000, puts: 100 })],
    ['small', used({ logged_bytes: 1000 })],
  ])
  const countedOf = ratesFrom(usage, 100_000)
  expect(['big', 'small', 'quiet'].map((name) => countedOf(name).rates.puts)).toEqual([4, 1, 0])
})
