// Skipping data files by their metrics.
import { expect, test } from 'vitest'
import {
  type Comparable,
  type Metrics,
  mayMatch,
  type Operator,
} from '../../../schemas/iceberg/pruning.ts'
import { Dice } from '../../support/dice.ts'

type Value = bigint | number | string

interface Kind {
  readonly type: string
  readonly ascending: readonly Value[]
  bound(value: Value, side: 'lower' | 'upper'): Buffer
}

function packed(sizeBytes: number, write: (bytes: Buffer) => unknown): Buffer {
  const bytes = Buffer.alloc(sizeBytes)
  write(bytes)
  return bytes
}

const SMALL = [-300n, -1n, 0n, 127n, 128n, 300n]
const FLOATING = [-Infinity, -1.5, 0, 2.25, Infinity, Number.NaN]
const KINDS: readonly Kind[] = [
  {
    type: 'long',
    ascending: [-(2n ** 63n), 0n, 2n ** 53n, 2n ** 53n + 1n],
    bound: (value) => packed(8, (bytes) => bytes.writeBigInt64LE(BigInt(value))),
  },
  // From before the column was widened.
  { type: 'long', ascending: SMALL, bound: (v) => packed(4, (b) => b.writeInt32LE(Number(v))) },
  {
    type: 'double',
    ascending: FLOATING,
    bound: (v) => packed(4, (b) => b.writeFloatLE(Number(v))),
  },
  {
    type: 'double',
    ascending: FLOATING,
    bound: (v) => packed(8, (b) => b.writeDoubleLE(Number(v))),
  },
  {
    type: 'decimal(9, 2)',
    ascending: SMALL,
    bound: (value) => packed(2, (bytes) => bytes.writeInt16BE(Number(value))),
  },
  {
    type: 'string',
    ascending: ['', 'a', 'ab', 'abc', 'abd', 'ac', '\uffee', '😀'],
    bound(value, side) {
      const isCut = String(value).length > 2
      return Buffer.from(isCut ? { lower: 'ab', upper: 'ac' }[side] : String(value))
    },
  },
]

const HOLDS: Readonly<Record<Operator, (rank: number | null, other: number) => boolean>> = {
  '=': (rank, other) => rank === other,
  '<': (rank, other) => rank !== null && rank < other,
  '<=': (rank, other) => rank !== null && rank <= other,
  '>': (rank, other) => rank !== null && rank > other,
  '>=': (rank, other) => rank !== null && rank >= other,
  'is null': (rank) => rank === null,
  'is not null': (rank) => rank !== null,
}

function metricsOf(dice: Dice, kind: Kind, ranks: readonly (number | null)[]): Metrics {
  const values = ranks
    .flatMap((rank) => rank ?? [])
    .sort((left, right) => left - right)
    .map((rank) => kind.ascending[rank] as Value)
  const numbers = values.filter((value) => !Number.isNaN(value))
  const maybe = <V>(value: V | undefined) =>
    value === undefined || dice.oneIn(6) ? [] : [{ key: 1, value }]
  const [lower, upper] = [numbers[0], numbers.at(-1)]
  return {
    value_counts: maybe(BigInt(ranks.length)),
    null_value_counts: maybe(BigInt(ranks.length - values.length)),
    nan_value_counts: maybe(BigInt(values.length - numbers.length)),
    lower_bounds: maybe(lower === undefined ? lower : kind.bound(lower, 'lower')),
    upper_bounds: maybe(upper === undefined ? upper : kind.bound(upper, 'upper')),
  }
}

test('never skips a file that has a match, and skips most that have none', () => {
  const dice = new Dice(8)
  let [unmatched, skipped] = [0, 0]
  for (let round = 0; round < 3000; round++) {
    const kind = dice.pick(KINDS)
    const rank = (): number => dice.below(kind.ascending.length)
    const rows = Array.from({ length: dice.between(1, 3) }, () => (dice.oneIn(5) ? null : rank()))
    const operator = dice.pick(Object.keys(HOLDS) as Operator[])
    const constants = Array.from({ length: dice.between(1, 2) }, rank)
    const values = constants.map((index): Comparable => {
      const value = kind.ascending[index] as Value
      return typeof value === 'string' ? Buffer.from(value) : value
    })
    const condition = { fieldId: 1, type: kind.type, operator, values }
    const isKept = mayMatch(metricsOf(dice, kind, rows), [condition])
    if (rows.some((row) => constants.some((other) => HOLDS[operator](row, other)))) {
      expect(isKept, `round ${round}`).toBe(true)
      continue
    }
    unmatched++
    if (!isKept) skipped++
  }
  expect(skipped / unmatched).toBeGreaterThan(0.5)
})
