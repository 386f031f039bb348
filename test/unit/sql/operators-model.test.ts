// Compares the operators with a plain model, on seeded disorder, with restarts from saved state.
import fc from 'fast-check'
import { beforeAll, expect, test } from 'vitest'
import type { Sandbox } from '../../../plugins/sql/engine/sandbox.ts'
import { startSandbox } from '../../support/sandbox.ts'
import { Rig, type Row } from './operators-rig.ts'

const MINUTE_MS = 60_000
const ROUNDS = 6
const ROUND_MINUTES = 40

interface Event {
  readonly offset: number
  readonly timeMs: number
  readonly shopper: number
  /** Zero is a tombstone. */
  readonly town: number
}

let sandbox: Sandbox
beforeAll(async () => {
  sandbox = await startSandbox()
})

/** Times are whole minutes, so that they often tie, and they start before 1970. */
function roundsOf(seed: number) {
  const event = fc.record({ minutesBack: fc.nat(150), shopper: fc.nat(3), town: fc.nat(3) })
  const events = fc.array(event, { minLength: 15, maxLength: 30 })
  const round = fc.record({ changes: events, clicks: events, restarts: fc.boolean() })
  let offset = 0
  return fc.sample(round, { seed, numRuns: ROUNDS, unbiased: true }).map((drawn, index) => {
    const nowMs = (index - ROUNDS / 2) * ROUND_MINUTES * MINUTE_MS
    const place = (rows: typeof drawn.clicks): Event[] =>
      rows.map((row) => ({ ...row, offset: offset++, timeMs: nowMs - row.minutesBack * MINUTE_MS }))
    const watermarkMs = nowMs - 20 * MINUTE_MS
    return { ...drawn, changes: place(drawn.changes), clicks: place(drawn.clicks), watermarkMs }
  })
}
type Round = ReturnType<typeof roundsOf>[number]

async function play(rig: Rig, round: Round): Promise<{ output: Row[]; late: number[] }> {
  const values = (events: Event[]): string =>
    `FROM (VALUES ${events.map((e) => `(${e.offset}, ${e.timeMs}, ${e.shopper}, ${e.town})`)})
      t(_kafka_offset, _event_ms, shopper, town)`
  const address = `{town: town, state: ''} address, town = 0 _kafka_tombstone`
  await rig.absorb('shoppers', `SELECT * EXCLUDE town, ${address} ${values(round.changes)}`)
  await rig.process(`SELECT * EXCLUDE town ${values(round.clicks)}`, round.watermarkMs)
  const { output, rejects } = await rig.take()
  const { state } = await rig.pipeline.save()
  if (round.restarts) await rig.restart(state)
  expect(rejects.filter(({ reason }) => reason !== 'late')).toEqual([])
  return { output, late: rejects.map(({ offset }) => Number(offset)) }
}

function versionAt(changes: readonly Event[], shopper: number, timeMs: number): Event | undefined {
  return changes
    .filter((change) => change.shopper === shopper && change.timeMs <= timeMs)
    .sort((one, other) => one.timeMs - other.timeMs || one.offset - other.offset)
    .at(-1)
}

test('a row sees the version of its time, and is late only if that one may be gone', async () => {
  const rig = await Rig.open(
    sandbox,
    `SELECT address -> town FROM clicks c
     LEFT JOIN shoppers s ON c.shopper = s.shopper AND address -> town <> '3'`,
  )
  const changes: Event[] = []
  let horizonMs = -Infinity
  let lateRows = 0
  for (const round of roundsOf(1)) {
    changes.push(...round.changes)
    const { output, late } = await play(rig, round)
    const expected = round.clicks.flatMap(({ offset, shopper, timeMs }) => {
      const version = versionAt(changes, shopper, timeMs)
      const mayBeGone =
        version && timeMs < horizonMs && version !== versionAt(changes, shopper, horizonMs)
      if (mayBeGone && late.includes(offset)) return []
      const town = version?.town === 1 || version?.town === 2 ? String(version.town) : null
      return [{ _kafka_offset: BigInt(offset), town }]
    })
    expect(output).toMatchObject(expected)
    horizonMs = round.watermarkMs - 60 * MINUTE_MS
    lateRows += late.length
  }
  expect(lateRows).toBeGreaterThan(0)
})

test.each([
  ['TUMBLE(clicks, SIZE 25 MINUTES)', 25, 25],
  ['HOP(clicks, SIZE 35 MINUTES, ADVANCE BY 10 MINUTES)', 35, 10],
])('%s writes each window once, in order', async (source, size, advance) => {
  const [sizeMs, advanceMs] = [size * MINUTE_MS, advance * MINUTE_MS]
  const rig = await Rig.open(
    sandbox,
    `SELECT window_start, s.address -> town AS town, LIST_SORT(LIST(c._kafka_offset)) AS offsets
     FROM ${source} c JOIN shoppers s USING (shopper) WHERE shopper <> '0' GROUP BY town, window_start`,
  )
  const changes: Event[] = []
  const open = new Map<string, { window_start: Date; town: string; offsets: bigint[] }>()
  let closedMs = -Infinity
  for (const round of roundsOf(size)) {
    changes.push(...round.changes)
    // Older rows could be late for the join, which the other test judges.
    const clicks = round.clicks.filter(({ timeMs }) => timeMs >= closedMs - 60 * MINUTE_MS)
    const expectedLate = new Set<number>()
    for (const { offset, shopper, timeMs } of clicks) {
      const town = String(versionAt(changes, shopper, timeMs)?.town ?? 0)
      if (town === '0' || shopper === 0) continue
      const lastMs = Math.floor(timeMs / advanceMs) * advanceMs
      for (let startMs = lastMs; startMs + sizeMs > timeMs; startMs -= advanceMs) {
        const key = `${startMs} ${town}`
        const group = open.get(key) ?? { window_start: new Date(startMs), town, offsets: [] }
        group.offsets.push(BigInt(offset))
        if (startMs + sizeMs <= closedMs) expectedLate.add(offset)
        else open.set(key, group)
      }
    }
    closedMs = round.watermarkMs
    const due = [...open].filter(([, group]) => Number(group.window_start) + sizeMs <= closedMs)
    for (const [key] of due) open.delete(key)
    const { output, late } = await play(rig, { ...round, clicks })
    expect(late).toEqual([...expectedLate])
    expect(output).toHaveLength(due.length)
    for (const [, group] of due) expect(output).toContainEqual(expect.objectContaining(group))
    const starts = output.map((row) => Number(row.window_start))
    expect(starts).toEqual(starts.toSorted((one, other) => one - other))
  }
})
