// How `verify` compares sides: which ranges, by which hashes, and down to which offset.
import { describe, expect, test } from 'vitest'
import { compare } from '../../../plugins/migration/verify/compare.ts'
import { type Digests, digestRuns } from '../../../plugins/migration/verify/digests.ts'
import { type Pair, pairsOf } from '../../../plugins/migration/verify/pairs.ts'
import type { Pass } from '../../../plugins/migration/verify/pass.ts'
import { comparisonOf } from '../../../plugins/migration/verify/report.ts'
import { SharedOffsets } from '../../../plugins/migration/verify/shared-offsets.ts'
import { Tally } from '../../../plugins/migration/verify/tally.ts'
import { EMPTIED, encodeMarker } from '../../../schemas/kafka/marker.ts'
import { encodeRecords, type NewRecord } from '../../../schemas/kafka/records.ts'

type Row = readonly [offset: number, hash: number]

const END = 5000
const ROWS = Array.from({ length: END }, (_, offset): Row => [offset, offset * 7])
const ranges = new Map([[0, { from: 0, to: END }]])
const PAIR: Pair = { sides: ['log', 'table'], by: 'records', ranges }
const NEVER = new AbortController().signal

function digestsOf(rows: readonly Row[]): Digests {
  return {
    partitions: new Int32Array(rows.length),
    offsets: Float64Array.from(rows, ([offset]) => offset),
    hashes: Uint32Array.from(rows, ([, hash]) => hash),
  }
}

/** With so few buckets, a difference takes four passes. */
async function compared(
  table: readonly Row[],
  also: (pass: Pass, isFirst: boolean) => unknown = () => undefined,
  pair = PAIR,
) {
  const read = async (pass: Pass, isFirst: boolean): Promise<void> => {
    await pass.add('log', digestsOf(ROWS))
    await pass.add('table', digestsOf(table))
    await also(pass, isFirst)
  }
  return (await compare([pair], read, 16)).map(comparisonOf)[0]
}

describe('a comparison', () => {
  test('finds nothing in rows of any order, or beyond its range', async () => {
    const result = await compared([...ROWS.toReversed(), [END, 1]])
    expect(result).toMatchObject({ from: 0, to: END, counts: [END, END], difference: null })
    expect(result?.checksums[0]).toBe(result?.checksums[1])
  })

  test.each([
    [3217, 'different records', ROWS.with(3217, [3217, 1]).with(4000, [4000, 1])],
    [10, 'different records', ROWS.with(10, [10, 77]).with(11, [11, 70])],
    [4999, 'the table lacks it', ROWS.slice(0, -1)],
    [0, 'the table has it 2 times', [...ROWS, [0, 0] as const]],
  ])('names offset %i: %s', async (offset, words, table) => {
    const message = expect.stringContaining(words)
    expect((await compared(table))?.difference).toEqual({ offset, message })
  })

  test('by offsets ignores contents, and sees a repeat that makes up for a loss', async () => {
    const pair = { ...PAIR, by: 'offsets' } as const
    expect((await compared(ROWS.with(5, [5, 1]), undefined, pair))?.difference).toBeNull()
    expect((await compared(ROWS.with(5, [6, 0]), undefined, pair))?.difference?.offset).toBe(5)
  })

  test('leaves out what retention took while it ran, and says so', async () => {
    const result = await compared(ROWS.slice(600), (pass) => pass.excuse('table', 0, 600))
    expect(result).toMatchObject({ from: 626, counts: [END - 626, END - 626], difference: null })
  })

  test('keeps a difference that retention takes before it is narrowed down', async () => {
    const trim = (pass: Pass, isFirst: boolean) => isFirst || pass.excuse('log', 0, END)
    const difference = { offset: 313, message: expect.stringContaining('now gone') }
    expect((await compared(ROWS.toSpliced(400, 1), trim))?.difference).toEqual(difference)
  })

  test('names an unreadable offset, unless a difference comes first', async () => {
    const damage = (pass: Pass) => pass.unreadable('log', 0, { from: 700, to: 800 })
    const difference = { offset: 700, message: 'the log cannot be read there' }
    expect((await compared(ROWS.toSpliced(701, 1), damage))?.difference).toEqual(difference)
    expect((await compared(ROWS.toSpliced(699, 1), damage))?.difference?.offset).toBe(699)
  })

  test.each([
    [true, 0],
    [false, 2000],
  ])('with the sequence, its start known: %s, names %i', async (isKnown, offset) => {
    const pair = { sides: ['sequence', 'table'], by: 'offsets', ranges } as const
    const count = (pass: Pass, isFirst: boolean) =>
      pass.addSequence(() => isKnown || !isFirst, NEVER)
    const table = ROWS.toSpliced(2000, 1).slice(1000)
    expect((await compared(table, count, pair))?.difference?.offset).toBe(offset)
  })
})

describe('on a compacted topic', () => {
  const odd = ROWS.filter(([offset]) => offset % 2 === 1)
  const either = { ...PAIR, mayLack: ['log', 'table'] } as const

  test('compares the offsets that both sides have', async () => {
    expect(await compared(odd, undefined, either)).toMatchObject({
      counts: [END / 2, END / 2],
      difference: null,
    })
    const altered = await compared(odd.with(700, [1401, 0]), undefined, either)
    expect(altered?.difference).toMatchObject({ offset: 1401 })
    const repeated = await compared([...odd, ROWS[9]], undefined, either)
    expect(repeated?.difference).toEqual({ offset: 9, message: 'the table has it 2 times' })
  })

  test('wants a row for each record that the log still has', async () => {
    const pair = { ...PAIR, mayLack: ['log'] } as const
    const difference = { offset: 77, message: 'the table lacks it' }
    expect((await compared(ROWS.toSpliced(77, 1), undefined, pair))?.difference).toEqual(difference)
  })

  test('follows the same share of both sides when there are too many offsets', () => {
    const tally = new Tally({ from: 0, to: END }, 16)
    const shared = new SharedOffsets(new Map([[0, tally]]), 1, 100)
    for (const hand of [0, 1] as const) for (const row of ROWS) shared.add(hand, 0, ...row)
    shared.demandPartnersFor(0)
    expect(shared.share).toBe(1 / 64)
    expect(tally.outcome()).toMatchObject({ difference: undefined })
    expect(tally.outcome().counts[0]).toBeGreaterThan(50)
  })
})

test('with gaps by design, the sequence finds only repeats', async () => {
  const pair = { sides: ['sequence', 'table'], by: 'repeats', ranges } as const
  const count = (pass: Pass) => pass.addSequence(() => true, NEVER)
  expect((await compared(ROWS.toSpliced(9, 90), count, pair))?.difference).toBeNull()
  expect((await compared([...ROWS, ROWS[9]], count, pair))?.difference?.offset).toBe(9)
})

test("an aborted transaction's records are left out, up to its marker", () => {
  const options = { producerId: 7n, producerEpoch: 0, isTransactional: true }
  const data = encodeRecords([{ timestamp: 1n, value: null }], options)
  const marker = encodeMarker(EMPTIED, 1n, options)
  const run = {
    partition: 0,
    batches: Buffer.concat([data, marker, data, marker, data]),
    firstOffset: 10n,
  }
  for (const markerOffset of [13n, undefined]) {
    const uncommitted = [{ producerId: 7n, firstOffset: 12n, markerOffset }]
    expect([...digestRuns([{ ...run, uncommitted }], 1).offsets]).toEqual([10, 14])
  }
})

test('sides are compared only where both should have records', () => {
  const pairs = pairsOf({
    log: [{ from: 50, to: 100 }],
    kafka: [{ from: 10, to: 50 }],
    table: { by: 'offsets', ranges: [{ from: 20, to: 90 }], isUnbroken: true },
  })
  expect(pairs.map(({ sides, ranges }) => [`${sides}`, ranges.get(0)])).toEqual([
    ['log,log', { from: 50, to: 100 }],
    ['kafka,log', undefined],
    ['log,table', { from: 50, to: 90 }],
    ['sequence,table', { from: 20, to: 50 }],
  ])
})

describe("a record's hash", () => {
  const bytes = Buffer.from('ab')
  const record: NewRecord = { timestamp: 5n, key: bytes, value: bytes }
  const digest = (batches: Buffer) => digestRuns([{ partition: 0, batches }], 1)
  const hashOf = (one: NewRecord) => digest(encodeRecords([one])).hashes?.[0]

  test('does not depend on its batch', () => {
    const batch = encodeRecords([{ timestamp: 1n, value: null }, record], { compression: 'gzip' })
    expect(digest(batch).hashes?.[1]).toBe(hashOf(record))
  })

  test('depends on each of its parts, and tells null from empty', () => {
    const empty = Buffer.alloc(0)
    const changes = [
      ...[{}, { timestamp: 6n }, { headers: [{ key: bytes, value: null }] }],
      ...[null, empty, Buffer.from('ba')].flatMap((part) => [{ key: part }, { value: part }]),
    ]
    expect(new Set(changes.map((change) => hashOf({ ...record, ...change }))).size).toBe(9)
  })

  test('is not taken from a batch that fails its CRC', () => {
    const batch = encodeRecords([record], { baseOffset: 9n })
    batch.write('x', batch.lastIndexOf('ab'))
    expect(digest(batch)).toMatchObject({ offsets: { length: 0 }, damaged: [{ offset: 9 }] })
  })
})
