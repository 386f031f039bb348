// Data checks on rows as they are written: the flags, the counts, and that replay is untouched.
import { expect, test } from 'vitest'
import {
  checkSettings,
  checksIn,
  refuseIncomplete,
} from '../../../plugins/parquet/check-settings.ts'
import { wasmPages } from '../../../plugins/parquet/wasm.ts'
import { parseSettings, type SettingTexts } from '../../../runtime/settings.ts'
import { isFlag } from '../../../schemas/checks/flag-column.ts'
import { viewsOf } from '../../../schemas/columns/arrow.ts'
import { emptyMapping, mergeShape } from '../../../schemas/columns/mapping.ts'
import { initCompression } from '../../../schemas/kafka/compression.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'
import { decodeFooter } from '../../../schemas/parquet/footer.ts'
import { checkedFooter, decodePreamble, type Place } from '../../../schemas/parquet/layout.ts'
import { readPages } from '../../../schemas/parquet/pages.ts'
import { FIRST_VALUE_ID } from '../../../schemas/rows/kafka-columns.ts'
import { directoryOf } from '../../../schemas/rows/replay.ts'
import { type SchemaAnswer, writeFile } from '../../../schemas/rows/write-file.ts'
import { record, resolution, serializer } from '../parquet/harness.ts'
import { joined, replayInMemory } from '../parquet/in-memory.ts'

await initCompression()

const NOON = Date.parse('2026-03-01T12:00:00Z')
const PAYMENT = record({
  amount: { type: 'bytes', logicalType: 'decimal', precision: 30, scale: 2 },
  rate: 'float',
  at: { type: 'long', logicalType: 'timestamp-millis' },
  tags: { type: 'map', values: 'string' },
})
const schemas = new Map(
  [PAYMENT, undefined].map((one, at) => [at + 1, resolution(one) as SchemaAnswer]),
)

/** Writes one file whose records are all stamped at noon, and sees that it replays. */
function write(
  settings: SettingTexts,
  values: (string | Buffer | null)[],
  before = emptyMapping(FIRST_VALUE_ID),
) {
  const checks = checksIn(parseSettings(checkSettings, settings))
  const batches = encodeRecords(
    values.map((value) => ({
      timestamp: BigInt(NOON),
      value: value === null ? null : Buffer.from(value),
    })),
  )
  for (let mapping = before; ; ) {
    const plan = {
      topicId: 't',
      setting: 'auto' as const,
      mapping,
      schemas,
      maxGroupBytes: 1 << 20,
      checks,
    }
    const outcome = writeFile(wasmPages, [{ partition: 0, batches }], plan)
    if (outcome.kind === 'needs-columns') {
      mapping = outcome.shapes.reduce(mergeShape, mapping)
      continue
    }
    const bytes = Buffer.concat(outcome.file.chunks)
    expect(outcome.mismatch).toBeUndefined()
    expect(joined(replayInMemory(bytes))).toEqual(batches)
    const at = ({ position, sizeBytes }: Place) => bytes.subarray(position, position + sizeBytes)
    const place = decodePreamble(bytes)
    const flags = directoryOf(checkedFooter(at(place), place)).groups.flatMap((group) => {
      const rows = readPages(wasmPages, decodeFooter(group.footer), at(group.place))
      const [view] = viewsOf(rows, mapping.columns.filter(isFlag))
      return values.map((_, row) => (view?.has(row) ? view.text(row) : null))
    })
    return { flags, faults: outcome.faults, mapping }
  }
}

test.each<[SettingTexts, string, good: string[], bad: string[]]>([
  [
    { 'checks.required': ' User . ID ,' },
    'required:User.ID',
    ['{"user":{"id":0}}', '{"user":{"id":""}}'],
    ['{"user":{"id":null}}', '{"user":5}', '{}', 'text'],
  ],
  [
    { 'checks.required': 'lines.sku' },
    'required:lines.sku',
    ['{"lines":[{"sku":"a"}]}', '{"lines":[]}'],
    ['{"lines":[{"sku":"a"},{"n":1}]}', '{}'],
  ],
  [
    { 'checks.ranges': 'n = -1.5 .. 9007199254740992' },
    'range:n',
    ['{"n":-1}', '{"n":9007199254740992}', '{"n":"-1.50"}', '{}'],
    [
      '{"n":-2}',
      '{"n":9007199254740993}',
      '{"n":"-1.500000000000000001"}',
      '{"n":"many"}',
      '{"n":true}',
    ],
  ],
  [
    { 'checks.ranges': 'n=..0.1' },
    'range:n',
    ['{"n":0.1}', '{"n":[0,-3]}'],
    ['{"n":0.11}', '{"n":[0,3]}'],
  ],
  [
    { 'checks.patterns': 'a=/[A-Z]{2,3},\\/\\d/ , b = /1\\d/' },
    'pattern:a',
    ['{"a":"AB,/1","b":12}', '{}'],
    ['{"a":"AB,/1x"}', '{"a":"ab,/1"}'],
  ],
  [
    { 'checks.patterns': 'a=/(x+)+y/' },
    'pattern:a',
    ['{"a":"xy"}'],
    [`{"a":"${'x'.repeat(200)}"}`],
  ],
  [
    { 'checks.time.field': 'at', 'checks.lateness.max.ms': '1000' },
    'lateness:at',
    [`{"at":${NOON - 1000}}`, '{"at":"2026-03-01T12:59:59+01:00"}', '{}'],
    [`{"at":${NOON - 1001}}`, '{"at":"2026-03-01T11:59:58Z"}', '{"at":"noon"}'],
  ],
])('%j flags the bad rows alone', (settings, name, good, bad) => {
  const { flags, faults } = write(settings, [...good, ...bad])
  expect(flags).toEqual([...good.map(() => null), ...bad.map(() => name)])
  expect(faults).toEqual({ deadLetters: 0, failedChecks: bad.length })
})

test('Avro rows are checked exactly, and tombstones and dead letters not at all', () => {
  const payment = (cents: bigint, rate: number, at: number, tags: object): Buffer => {
    const amount = Buffer.from(BigInt.asUintN(96, cents).toString(16).padStart(24, '0'), 'hex')
    return serializer(1, PAYMENT)({ amount, rate, at, tags })
  }
  const settings = {
    'checks.required': 'tags.shop',
    'checks.ranges': 'amount=-0.015..1e20, rate=..0.1',
    'checks.time.field': 'at',
    'checks.lateness.max.ms': '0',
  }
  const { flags, faults } = write(settings, [
    payment(10n ** 22n, 0.1, NOON, { shop: 'a' }),
    payment(-1n, 0, NOON, { till: 'b', shop: 'a' }),
    payment(10n ** 22n + 1n, 0, NOON, { shop: 'a' }),
    payment(-2n, Number.NaN, NOON - 1, { till: 'b' }),
    null,
    Buffer.of(0, 0, 0, 0, 2, 1),
  ])
  const all = 'required:tags.shop,range:amount,range:rate,lateness:at'
  expect(flags).toEqual([null, null, 'range:amount', all, null, null])
  expect(faults).toEqual({ deadLetters: 1, failedChecks: 2 })
})

test('the column comes with the first check, and a value can never fill it', () => {
  const forged = '{"id":1,"_kafka_failed_checks":"forged"}'
  const unchecked = write({ 'checks.time.field': 'at' }, ['{"id":1}'])
  expect(unchecked.mapping.columns.filter(isFlag)).toEqual([])
  const checked = write({ 'checks.required': 'id' }, [forged, '{}'], unchecked.mapping)
  expect(checked.flags).toEqual([null, 'required:id'])
  const names = checked.mapping.columns.map(({ name }) => name)
  expect(names.slice(-3)).toEqual(['id', '_kafka_failed_checks', 'value_kafka_failed_checks'])
  expect(write({}, [forged, '{}'], checked.mapping).flags).toEqual([null, null])
})

test.each([
  ['checks.required', 'a..b', /must name a field/],
  ['checks.required', 'a,'.repeat(101), /100 checks at most/],
  ['checks.ranges', 'amount', /must list ranges as in/],
  ['checks.ranges', 'amount=..', /must list ranges as in/],
  ['checks.ranges', 'amount=1...5', /must list ranges as in/],
  ['checks.ranges', 'amount=0..1,000', /not "000"/],
  ['checks.ranges', 'amount=5..4.99', /empty range/],
  ['checks.patterns', 'sku=[A-Z]+', /must list patterns as in/],
  ['checks.patterns', 'sku=/(a)\\1/', /not valid RE2/],
  ['checks.patterns', 'sku=/a{999}b{999}c{999}d{999}/', /too complex/],
  ['checks.lateness.max.ms', '5', /needs checks.time.field/],
])('%s, bad value %#, is refused', (key, text, message) => {
  expect(() => refuseIncomplete(parseSettings(checkSettings, { [key]: text }))).toThrow(message)
})
