// Puts the demo's measurements, and what to try next, into words.
import { formatBytes, table } from '../../runtime/cli/terminal.ts'
import type { Stage } from './stage.ts'
import type { Scan } from './table-scan.ts'
import type { Tally } from './tally.ts'

export const SAMPLE_COLUMNS = [
  'id',
  'customer',
  'status',
  'total_cents',
  '_kafka_partition',
  '_kafka_offset',
]

export interface Migration {
  readonly clicks: Tally
  readonly pauseMs: number
  readonly kafkaBytes: number | undefined
}

export interface Results {
  readonly orders: Tally
  /** The orders as a new consumer got them from offset 0, after compaction. */
  readonly replay: Tally
  readonly migration: Migration | undefined
  readonly tableName: string
  readonly scan: Scan
  readonly parquetBytes: number
  readonly bucketBytes: number
}

export function formatCount(count: number): string {
  return count.toLocaleString('en-US')
}

export function describeResults(results: Results): string {
  const { migration, parquetBytes, bucketBytes, scan } = results
  const line = (label: string, { sent, received, lost, duplicated, altered }: Tally): string[] => [
    label,
    ...[sent, received, lost, duplicated, altered].map(formatCount),
  ]
  const deliveries = table([
    ['', 'sent', 'received', 'lost', 'duplicated', 'reordered or changed'],
    line(migration ? 'orders (migrated)' : 'orders (diskless)', results.orders),
    ...(migration ? [line('clicks (classic)', migration.clicks)] : []),
    line('orders, from Parquet', results.replay),
  ])
  const figures = table([
    ['Table rows', `${formatCount(scan.rowCount)} in ${results.tableName}`],
    ...(migration ? migrationFigures(migration) : []),
    [
      'Bytes in the bucket',
      `${formatBytes(bucketBytes)} for all orders, of which ${formatBytes(parquetBytes)} is Parquet`,
    ],
  ])
  return [deliveries, figures, table([SAMPLE_COLUMNS, ...scan.sample])].map(indent).join('\n\n')
}

function migrationFigures({ pauseMs, kafkaBytes }: Migration): string[][] {
  const inKafka = kafkaBytes === undefined ? 'unknown' : formatBytes(kafkaBytes)
  return [
    ['Pause', `${Math.round(pauseMs)} ms, the slowest send during the migration`],
    ['Bytes in Kafka', `${inKafka} for the orders before the cutover, sent uncompressed`],
  ]
}

export function describeQuery({ worker }: Stage, tableName: string): string {
  return [
    'To query the table, give any Iceberg engine the REST catalog. With PyIceberg:',
    '',
    "  pip install 'pyiceberg[pyarrow]'",
    '',
    '  from pyiceberg.catalog import load_catalog',
    `  catalog = load_catalog("icebridge", type="rest", uri="${worker.url}/iceberg")`,
    `  print(catalog.load_table("${tableName}").scan(limit=5).to_arrow())`,
  ].join('\n')
}

export function describeStage({ worker, registry, kafka }: Stage): string {
  return indent(
    table([
      ['Gateway, for Kafka clients', worker.bootstrapServers],
      ['Kafka behind it', kafka?.address ?? 'none'],
      ['Schema Registry stand-in', registry.url],
      ['Data', worker.dataDir],
      ['Status', `npx icebridge status --url ${worker.url}`],
    ]),
  )
}

function indent(text: string): string {
  return text.replace(/^/gm, '  ')
}
