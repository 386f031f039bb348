// The shop's queries, computed from whole topics in plain loops that share no code with the product.
import type { StoredRecord } from '../drivers/records.ts'

const MINUTE_MS = 60_000

interface Click {
  readonly clicktime: number
  readonly shopper: string
  readonly sku: string
}

interface Shopper {
  readonly tags: string[]
  readonly address: { readonly town: string | null; readonly state: string }
}

interface Joined extends Click {
  readonly partition: number
  readonly known: Shopper | null
}

/** `undefined` for a record that does not fit its columns, and `null` for a tombstone. */
function parse<T>({ value }: StoredRecord, timeField: string): T | null | undefined {
  try {
    const parsed = value && JSON.parse(value.toString())
    return parsed === null || Number.isInteger(parsed[timeField]) ? parsed : undefined
  } catch {
    return undefined
  }
}

function groupBy<T>(items: readonly T[], keysOf: (item: T) => unknown[]): Map<string, T[]> {
  const groups = new Map<string, T[]>()
  for (const item of items) {
    for (const key of keysOf(item).map((each) => JSON.stringify(each))) {
      if (!groups.get(key)?.push(item)) groups.set(key, [item])
    }
  }
  return groups
}

/** Each click with its shopper's newest record at the time, which of equals is the last written. */
function leftJoin(clicks: readonly StoredRecord[], shoppers: readonly StoredRecord[]): Joined[] {
  const changes = shoppers
    .filter((record) => parse(record, 'joined') !== undefined)
    .sort((a, b) => Number(a.timestampMs - b.timestampMs || a.offset - b.offset))
  const histories = groupBy(changes, ({ key }) => [JSON.parse(String(key)).shopper])
  return clicks.flatMap((record) => {
    const click = parse<Click>(record, 'clicktime')
    if (!click) return []
    const history = histories.get(JSON.stringify(click.shopper)) ?? []
    const newest = history.findLast(({ timestampMs }) => timestampMs <= record.timestampMs)
    const known = (newest && parse<Shopper>(newest, 'joined')) ?? null
    return [{ ...click, partition: record.partition, known }]
  })
}

function windowsByTown(rows: readonly Joined[], sizeMs: number, advanceMs: number) {
  const groups = groupBy(rows, ({ clicktime, known }) =>
    Array.from({ length: sizeMs / advanceMs }, (_, back) => [
      known?.address.town ?? null,
      (Math.floor(clicktime / advanceMs) - back) * advanceMs,
    ]),
  )
  return [...groups].map(([key, members]) => {
    const [town, startMs] = JSON.parse(key) as [string | null, number]
    return { town, members, window_start: startMs, window_end: startMs + sizeMs }
  })
}

/** Records come in the order of partitions and offsets, and so does `located`. Times are in ms. */
export function inBatch(clicks: readonly StoredRecord[], shoppers: readonly StoredRecord[]) {
  const real = leftJoin(clicks, shoppers).filter(({ sku }) => sku !== 'test')
  const matched = real.filter(({ known }) => known !== null)
  const located = matched.map(({ known, ...click }) => ({
    ...click,
    tags: known?.tags,
    town: known?.address.town,
    region: known?.address.state,
  }))
  const perTown = windowsByTown(matched, 5 * MINUTE_MS, 5 * MINUTE_MS).map(
    ({ members, ...window }) => ({ ...window, clicks: members.length }),
  )
  const hours = groupBy(perTown, (row) => [[row.town, new Date(row.window_start).getUTCHours()]])
  const perHour = [...hours].map(([key, rows]) => {
    const [town, h] = JSON.parse(key) as [string | null, number]
    return { town, h, total: rows.reduce((sum, row) => sum + row.clicks, 0) }
  })
  const hopping = windowsByTown(real, 6 * MINUTE_MS, 2 * MINUTE_MS).map(
    ({ members, ...window }) => ({
      ...window,
      clicks: members.length,
      strangers: members.filter(({ known }) => known === null).length,
      people: new Set(members.map(({ shopper }) => shopper)).size,
    }),
  )
  const unparseable = [
    ...clicks.filter((record) => parse(record, 'clicktime') === undefined),
    ...shoppers.filter((record) => parse(record, 'joined') === undefined),
  ].map(({ topic, partition, offset }) => ({ topic, partition, offset: Number(offset) }))
  return { located, perTown, perHour, hopping, unparseable }
}
