// A topic's monthly cost on Kafka and diskless, each line as a product that can be redone by hand.
import type { Prices } from './settings.ts'

export const GIB = 2 ** 30
export const MONTH_SECONDS = 730 * 3600
/** A data file, a manifest, a manifest list and the metadata, twice a minute. */
export const TABLE_PUTS_PER_SECOND = 4 / 30

export interface Usage {
  readonly sizeBytes: number
  readonly diskBytes: number
  readonly bytesPerSecond: number
  readonly recordsPerSecond: number
  readonly replicas: number
  readonly groups: number
  readonly zones: number
  /** Of each gateway. */
  readonly gatewayZones: readonly (string | undefined)[]
  readonly flushMs: number
  readonly flushBytes: number
}

export type Factor = readonly [amount: number, unit: string]

export interface CostLine {
  readonly item: string
  /** Their product is the cost. */
  readonly factors: readonly Factor[]
  readonly cost: number
}

export interface Bill {
  readonly lines: readonly CostLine[]
  readonly total: number
}

export interface Costs {
  readonly before: Bill
  readonly after: Bill
  /** What each month adds to the bill, if the table keeps records beyond the log's retention. */
  readonly growth: CostLine
}

export function line(item: string, ...factors: Factor[]): CostLine {
  return { item, factors, cost: factors.reduce((product, [amount]) => product * amount, 1) }
}

export function bill(...lines: CostLine[]): Bill {
  const due = lines.filter(({ item, cost }) => cost > 0 || item !== TIERED)
  return { lines: due, total: due.reduce((total, { cost }) => total + cost, 0) }
}

const TIERED = 'tiered storage'

export function costsOf(usage: Usage, prices: Prices): Costs {
  const { zones, replicas, gatewayZones } = usage
  const written: Factor = [(usage.bytesPerSecond * MONTH_SECONDS) / GIB, 'GiB written']
  const crossing: Factor = [prices['price.cross.zone.gib'], 'a GiB']
  const storing: Factor = [prices['price.storage.gib.month'], 'a GiB']
  const putting: Factor = [prices['price.put.thousand'] / 1000, 'a PUT']
  const clients = (share: number): CostLine[] => {
    const crossed: Factor = [share, 'across zones']
    return [
      line('cross-zone produce', written, crossed, crossing),
      line('cross-zone consume', written, [usage.groups, 'groups'], crossed, crossing),
    ]
  }
  const farShare = (zones - 1) / zones
  const farReplicas = replicas - Math.ceil(replicas / zones)
  const servedZones = Math.min(zones, new Set(gatewayZones.filter(Boolean)).size)
  const month: Factor = [MONTH_SECONDS, 's']
  const uploads: Factor = [uploadsPerSecond(usage), 'uploads/s']
  const tablePuts = Math.min(TABLE_PUTS_PER_SECOND, 4 * usage.recordsPerSecond)
  return {
    before: bill(
      line(
        'replicated disks',
        [usage.diskBytes / GIB, 'GiB'],
        [replicas, 'replicas'],
        [prices['price.disk.gib.month'], 'a GiB'],
      ),
      line(TIERED, [(usage.sizeBytes - usage.diskBytes) / GIB, 'GiB'], storing),
      line('cross-zone replication', written, [farReplicas, 'copies'], crossing),
      ...clients(farShare),
    ),
    after: bill(
      line('storage', [usage.sizeBytes / GIB, 'GiB'], storing),
      line('WAL PUTs', uploads, month, putting),
      line(
        'WAL GETs',
        uploads,
        month,
        [Math.max(1, gatewayZones.length), 'readers'],
        [prices['price.get.thousand'] / 1000, 'a GET'],
      ),
      line('table PUTs', [tablePuts, 'PUTs/s'], month, putting),
      // A client crosses a zone unless its own has a gateway.
      ...clients(servedZones === 0 ? farShare : (zones - servedZones) / zones),
    ),
    growth: line('table growth', written, storing),
  }
}

/** Each gateway uploads once a flush, or sooner when an object is full, and never nothing. */
function uploadsPerSecond(usage: Usage): number {
  const byTime = (Math.max(1, usage.gatewayZones.length) * 1000) / usage.flushMs
  const bySize = usage.bytesPerSecond / usage.flushBytes
  return Math.min(usage.recordsPerSecond, Math.max(byTime, bySize))
}

/** Null if the topic grows as fast as the mirror copies. */
export function secondsToMirror(bytes: number, growth: number, speed: number): number | null {
  return speed > growth ? Math.ceil(bytes / (speed - growth)) : null
}
