// Joins, windows and rejected rows, case by case.
import { beforeAll, expect, test } from 'vitest'
import type { Sandbox } from '../../../plugins/sql/engine/sandbox.ts'
import { segmentsToKeep } from '../../../plugins/sql/operators/segments.ts'
import { startSandbox } from '../../support/sandbox.ts'
import { Rig } from './operators-rig.ts'

let sandbox: Sandbox
beforeAll(async () => {
  sandbox = await startSandbox()
})

const ANN = `SELECT 'ann' shopper, {town: 'Ely', state: 'x'} address, 0 _event_ms, 0 _kafka_offset`
const clicks = (count: number, columns: string): string =>
  `SELECT i _kafka_offset, ${columns} FROM range(${count}) t(i)`

test('joins chain, and an alias may shadow its column', async () => {
  const rig = await Rig.open(
    sandbox,
    `SELECT TO_TIMESTAMP_LTZ(clicktime, 3) AS clicktime, c.shopper, address -> "state" AS region, rate
     FROM clicks c JOIN shoppers s ON s.shopper = c.shopper
     LEFT JOIN taxes t ON t.town = address -> town AND t.sku = c.sku AND rate > 0 WHERE clicktime < 3`,
  )
  await rig.absorb('shoppers', ANN)
  await rig.absorb('taxes', clicks(2, `'Ely' town, i sku, i rate, 0 _event_ms`))
  await rig.process(clicks(4, `i clicktime, if(i = 2, 'bob', 'ann') shopper, i sku, 5 _event_ms`))
  expect((await rig.take()).output).toMatchObject([
    { clicktime: new Date(0), shopper: 'ann', region: 'x', rate: null, _event_ms: 5n },
    { clicktime: new Date(1), rate: 1 },
  ])
})

test('unparseable rows are rejected, and tombstones of a stream skipped', async () => {
  const rig = await Rig.open(
    sandbox,
    'SELECT 1 AS one FROM clicks LEFT JOIN shoppers USING (shopper)',
  )
  await rig.absorb('shoppers', `SELECT 'bad' _kafka_error, 9 _kafka_offset`)
  await rig.process(clicks(3, `if(i = 0, 'worse', NULL) _kafka_error, i = 1 _kafka_tombstone`))
  expect(await rig.take()).toMatchObject({
    output: [{ _kafka_offset: 2n }],
    rejects: [
      { reason: 'unparseable', message: 'worse', topic: 'clicks' },
      { reason: 'unparseable', message: 'bad', topic: 'shoppers' },
    ],
  })
})

test('thousands of failing rows are set aside, and no others', async () => {
  const rig = await Rig.open(sandbox, `SELECT CAST(sku AS INTEGER) FROM clicks WHERE sku <> 'test'`)
  await rig.process(clicks(6000, `['1', 'x', 'test'][i % 3 + 1] sku`))
  const { output, rejects } = await rig.take()
  expect(output.map((row) => Number(row._kafka_offset) % 3)).toEqual(Array(2000).fill(0))
  expect(rejects.map((row) => Number(row.offset) % 3)).toEqual(Array(2000).fill(1))
  expect(rejects[0]).toMatchObject({ reason: 'failed', message: expect.stringContaining("'x'") })
  expect(rejects.at(-1)?.message).toContain('CAST(sku AS INTEGER)')
})

test("a row that fails in a join's key or condition is set aside", async () => {
  const rig = await Rig.open(
    sandbox,
    `SELECT sku FROM clicks c JOIN shoppers s
     ON s.shopper = IF(sku = '0', ERROR('no'), 'ann') AND 1 // (clicktime - LENGTH(s.shopper)) < 9`,
  )
  await rig.absorb('shoppers', ANN)
  await rig.process(clicks(4, 'i sku, i clicktime, 1 _event_ms'))
  expect(await rig.take()).toMatchObject({
    output: [{ sku: '1' }, { sku: '2' }],
    rejects: [{ offset: 0n }, { offset: 3n }],
  })
})

test('a filter fails only the rows that reach it', async () => {
  const rig = await Rig.open(
    sandbox,
    `SELECT sku FROM clicks JOIN shoppers USING (shopper) WHERE sku::INT + 0 > 0 AND tags[1]::INT > 0`,
  )
  await rig.absorb('shoppers', clicks(2, `i shopper, [if(i = 0, 'x', '1')] tags, 0 _event_ms`))
  await rig.process(clicks(30, `i % 3 shopper, if(i % 3 = 2, 'x', '1') sku, 0 _event_ms`))
  const { output, rejects } = await rig.take()
  expect(output.map((row) => Number(row._kafka_offset) % 3)).toEqual(Array(10).fill(1))
  expect(rejects.map((row) => Number(row.offset) % 3)).toEqual(Array(10).fill(0))
})

test('a bad row spares its group, and failing groups spare the others', async () => {
  const rig = await Rig.open(
    sandbox,
    `SELECT shopper, 6 // SUM(sku::INTEGER) AS share
     FROM TUMBLE(clicks, SIZE 1 SECOND) GROUP BY shopper, window_end`,
  )
  await rig.process(`SELECT 1 shopper, unnest(['x', '2']) sku, unnest([0, 1e17]) _event_ms`)
  await rig.process(clicks(1000, 'i shopper, i % 2 sku, 0 _event_ms'), 1000)
  const { output, rejects } = await rig.take()
  expect(output.map(({ share }) => share)).toEqual(Array(500).fill(6n))
  expect(rejects.filter(({ event_ms }) => event_ms === 999n)).toHaveLength(500)
  expect(rejects).toHaveLength(502)
  expect(rejects.map(({ row }) => row)).toContainEqual(expect.stringContaining('"shopper":"998"'))
})

test('a backlog closes in pieces, and leaves no state', async () => {
  const rig = await Rig.open(
    sandbox,
    `SELECT COUNT(*) AS n FROM HOP(clicks, SIZE 100 SECONDS, ADVANCE BY 1 SECOND) GROUP BY window_end`,
  )
  expect(await rig.process(clicks(2500, 'i * 1000 _event_ms'), 1e7)).toBe(true)
  expect((await rig.pipeline.save()).added).toHaveLength(1)
  expect(await rig.pipeline.advance(1e7)).toEqual({ hasMore: false })
  const counts = Array.from({ length: 2599 }, (_, at) => Math.min(at + 1, 100, 2599 - at))
  expect((await rig.take()).output.map(({ n }) => Number(n))).toEqual(counts)
  expect(await rig.pipeline.save()).toMatchObject({ state: { segments: [] } })
})

test('segments stay few, and a row is written a few times', () => {
  const sizes: number[] = []
  let written = 0
  for (let save = 0; save < 10_000; save++) {
    const merged = sizes.splice(segmentsToKeep(sizes, 10)).reduce((sum, rows) => sum + rows, 10)
    written += merged
    expect(sizes.push(merged)).toBeLessThan(25)
  }
  expect(written).toBeLessThan(8 * 100_000)
})
