// Holds the alert rules and the dashboard in docker/ against what a real worker's /metrics has.
import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Kafka, logLevel } from 'kafkajs'
import { beforeAll, describe, expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { batchOf, openWire } from '../interop/gateway/wire.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { startKafka } from '../support/kafka.ts'
import { type Scrape, scrape } from '../support/metrics.ts'
import { BRISK, migrate, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'

interface Rule {
  alert: string
  expr: string
  annotations: { summary: string; remedy: string }
}
interface Dashboard {
  panels: { targets: { expr: string; legendFormat: string }[] }[]
  templating: { list: { type: string; query: string }[] }
}
/** `text` is what is shown for each of its series. */
type Query = readonly [expression: string, text: string]

const pathOf = (file: string) => fileURLToPath(new URL(`../../docker/${file}`, import.meta.url))
const read = (file: string) => readFileSync(pathOf(file), 'utf8')

const rules: Rule[] = parse(read('prometheus/alerts.yml')).groups.flatMap(
  (group: { rules: Rule[] }) => group.rules,
)
const dashboard: Dashboard = JSON.parse(read('grafana/dashboards/icebridge.json'))
const targets = dashboard.panels.flatMap((panel) => panel.targets)
const queries: Query[] = [
  ...rules.map(({ expr, annotations }): Query => [expr, Object.values(annotations).join()]),
  ...targets.map(({ expr, legendFormat }): Query => [expr, legendFormat]),
  ...dashboard.templating.list
    .filter(({ type }) => type === 'query')
    .map(
      ({ query }): Query => [query.replace(/label_values\((.*), (.*)\)/, 'max by ($2) ($1)'), ''],
    ),
]

const ADDED_BY_PROMETHEUS = ['up', 'job', 'instance']
const GROUPING = /\b(?:by|without|on|ignoring) \(([^)]*)\)/g
/** A word that is no function, operator or duration, with its matchers. */
const SELECTOR = /\b(?!(?:and|or|unless|sum|max)\b)([a-z_]\w*)\b(?!\()(?:\{([^}]*)\})?/gi

const captures = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, capture = '']) => capture)

/** A label that a query groups by or shows must be on each of its metrics. */
function unknownNames([expression, text]: Query, { types, series }: Scrape): string[] {
  const shared = [
    ...captures(expression, GROUPING).flatMap((list) => list.split(/, */)),
    ...captures(text, /\{\{ *(?:\$labels\.)?(\w+) *\}\}/g),
  ]
  const selectors = expression.replace(GROUPING, '').replace(/\[.*?\]/g, '')
  return [...selectors.matchAll(SELECTOR)].flatMap(([, name = '', matchers = '']) => {
    if (ADDED_BY_PROMETHEUS.includes(name)) return []
    if (!types.has(name) && types.get(name.replace(/_bucket$/, '')) !== 'histogram') return name
    const labels = series.flatMap((one) => (one.name === name ? Object.keys(one.labels) : []))
    return [...shared, ...captures(matchers, /(\w+)(?:=~?|![=~])"/g)]
      .filter((label) => ![...labels, ...ADDED_BY_PROMETHEUS].includes(label))
      .map((label) => `${name}{${label}}`)
  })
}

test.each(rules)('$alert has a summary and a remedy', ({ annotations }) => {
  const sentence = expect.stringMatching(/\w.*\.$/)
  expect(annotations).toEqual({ summary: sentence, remedy: sentence })
})

const lacksPromtool = spawnSync('promtool', ['--version']).error !== undefined

test.skipIf(lacksPromtool)('promtool accepts the settings, the rules and the panels', async () => {
  const panels = join(await scratchFolder(), 'panels.yml')
  const recorded = targets.map(({ expr }, index) => ({
    record: `panel_${index}`,
    expr: expr.replaceAll('$__rate_interval', '1m'),
  }))
  await writeFile(panels, stringify({ groups: [{ name: 'panels', rules: recorded }] }))
  const files = { config: pathOf('prometheus/prometheus.yml'), rules: panels }
  for (const [kind, file] of Object.entries(files)) {
    const { status, stderr } = spawnSync('promtool', ['check', kind, file], { encoding: 'utf8' })
    expect(status, stderr).toBe(0)
  }
})

describe.skipIf(lacks('kafka'))("a worker's scrape", () => {
  let worker: Worker

  // Labels show only on series, so it needs traffic, a mirror, a group that lags, and an alarm.
  beforeAll(async () => {
    const { bootstrapServers } = await startKafka()
    worker = await startWorker({ ...BRISK, 'bootstrap.servers': bootstrapServers })
    const wire = await openWire(worker)
    const topicId = await wire.create('orders')
    await wire.produce('orders', batchOf('{"id":1}', '{"id":2}'))
    await wire.fetch({ orders: 0n })
    await migrate(worker, 'orders', '--to', 'mirroring')

    const brokers = worker.bootstrapServers.split(',')
    const admin = new Kafka({ brokers, logLevel: logLevel.NOTHING }).admin()
    const partitions = [{ partition: 0, offset: '1' }]
    await admin.setOffsets({ groupId: 'billing', topic: 'orders', partitions })
    await admin.disconnect()

    await eventually(async () => (await statusOf(worker, 'orders')).table_rows === 2)
    await rm(join(worker.dataDir, 'objects', 'tables', topicId, 'metadata'), { recursive: true })
    await wire.produce('orders', batchOf('{"id":3}'))
  })

  test('has every metric and label that the rules and the dashboard name', async () => {
    await eventually(async () => {
      const found = await scrape(worker.url)
      expect(queries.flatMap((query) => unknownNames(query, found))).toEqual([])
    })
  })

  test.each([
    ['max(icebridge_invented) > 0', '', 'icebridge_invented'],
    ['rate(wal_bytes[5m])', '', 'wal_bytes'],
    ['icebridge_wal_bytes_bucket', '', 'icebridge_wal_bytes_bucket'],
    ['icebridge_wal_bytes{shelf!="a"}', '', 'icebridge_wal_bytes{shelf}'],
    ['max by (group) (icebridge_wal_bytes)', '', 'icebridge_wal_bytes{group}'],
    ['icebridge_wal_bytes', '{{ $labels.shelf }}', 'icebridge_wal_bytes{shelf}'],
  ])('lacks what was invented in %s %s', async (expression, text, unknown) => {
    expect(unknownNames([expression, text], await scrape(worker.url))).toEqual([unknown])
  })
})
