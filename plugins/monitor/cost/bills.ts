// A topic's month at its counted rates: as it runs now, and as a classic topic plus a table.
import {
  type Bill,
  bill,
  type Factor,
  GIB,
  line,
  MONTH_SECONDS,
  type Prices,
  TABLE_PUTS_PER_SECOND,
} from '../../migration/service.ts'

/** Each is a second's average. */
export interface Rates {
  readonly writtenBytes: number
  readonly fetchedBytes: number
  /** The topic's own, and its share of the WAL's. A list costs as much as a PUT. */
  readonly puts: number
  readonly gets: number
  /** Those of `puts` that went to its table. */
  readonly tablePuts: number
}

export interface Footprint {
  readonly isInKafka: boolean
  /** One replica of what Kafka holds, or would hold. */
  readonly kafkaBytes: number
  readonly replicas: number
  /** In the object store. Absent for a topic that has no log there. */
  readonly objectBytes: number | undefined
}

export interface Site {
  readonly prices: Prices
  readonly zones: number
  /** How many zones have a gateway that names its zone. */
  readonly gatewayZones: number
}

export interface Bills {
  readonly running: Bill
  readonly asClassic: Bill
}

type Line = Bill['lines'][number]

export function billsOf(rates: Rates, footprint: Footprint, site: Site): Bills {
  const { prices, zones } = site
  const { isInKafka, kafkaBytes, objectBytes } = footprint
  const stored = (item: string, bytes: number): Line =>
    line(item, [bytes / GIB, 'GiB'], [prices['price.storage.gib.month'], 'a GiB'])
  const requests = (item: string, perSecond: number, kind: 'PUT' | 'GET'): Line => {
    const price = prices[kind === 'PUT' ? 'price.put.thousand' : 'price.get.thousand'] / 1000
    return line(item, [perSecond, `${kind}s/s`], [MONTH_SECONDS, 's'], [price, `a ${kind}`])
  }
  const objects =
    objectBytes === undefined
      ? []
      : [
          stored('storage', objectBytes),
          requests('PUTs', rates.puts, 'PUT'),
          requests('GETs', rates.gets, 'GET'),
        ]
  const modelledPuts = rates.writtenBytes > 0 ? TABLE_PUTS_PER_SECOND : 0
  const table = [
    stored('table storage', objectBytes ?? kafkaBytes),
    requests('table PUTs', objectBytes === undefined ? modelledPuts : rates.tablePuts, 'PUT'),
  ]
  const kafka = kafkaLines(rates, footprint, site)
  // A client crosses a zone unless its own has a gateway.
  const servedZones = Math.min(zones, Math.max(1, site.gatewayZones))
  const clients = clientLines(rates, (zones - servedZones) / zones, prices)
  return {
    running: bill(...(isInKafka ? [...kafka, ...objects] : [...objects, ...clients])),
    asClassic: bill(...kafka, ...table),
  }
}

function kafkaLines(rates: Rates, { kafkaBytes, replicas }: Footprint, site: Site): Line[] {
  const { prices, zones } = site
  return [
    line(
      'replicated disks',
      [kafkaBytes / GIB, 'GiB'],
      [replicas, 'replicas'],
      [prices['price.disk.gib.month'], 'a GiB'],
    ),
    line(
      'cross-zone replication',
      monthly(rates.writtenBytes, 'GiB written'),
      [replicas - Math.ceil(replicas / zones), 'copies'],
      [prices['price.cross.zone.gib'], 'a GiB'],
    ),
    ...clientLines(rates, (zones - 1) / zones, prices),
  ]
}

function clientLines(rates: Rates, farShare: number, prices: Prices): Line[] {
  const crossing: Factor[] = [
    [farShare, 'across zones'],
    [prices['price.cross.zone.gib'], 'a GiB'],
  ]
  return [
    line('cross-zone produce', monthly(rates.writtenBytes, 'GiB written'), ...crossing),
    line('cross-zone consume', monthly(rates.fetchedBytes, 'GiB fetched'), ...crossing),
  ]
}

function monthly(bytesPerSecond: number, unit: string): Factor {
  return [(bytesPerSecond * MONTH_SECONDS) / GIB, unit]
}
