// A topic's recent past, as charts and as a table of the same figures.
import type { VNode } from 'preact'
import type { History } from '../../views.ts'
import {
  formatByteRate,
  formatCount,
  formatDuration,
  formatRate,
  formatTime,
} from '../shared/formats.ts'
import { type Column, Table } from '../shared/table.tsx'
import type { Status } from './answers.ts'
import { Chart, type Figure } from './chart.tsx'
import { CLOCK_STEPS_SECONDS, type Line, type Unit } from './plot.ts'

const TABLE_ROWS = 10
const NOT_YET = 'Nothing has been measured yet.'

const powers = (base: number, count: number): number[] =>
  Array.from({ length: count }, (_, power) => base ** power)
const DECIMAL = powers(10, 16).flatMap((power) => [power, 2 * power, 5 * power])

const RECORDS: Unit = { format: formatCount, steps: DECIMAL }
const RECORD_RATE: Unit = { format: formatRate, steps: DECIMAL }
const BYTE_RATE: Unit = { format: formatByteRate, steps: powers(2, 50) }
const DURATION: Unit = {
  format: formatDuration,
  steps: [...CLOCK_STEPS_SECONDS, ...DECIMAL.slice(1).map((days) => days * 86_400)].map(
    (seconds) => seconds * 1000,
  ),
}

function figuresOf(history: History, { table, freshness_objective_ms }: Status): Figure[] {
  const line = (label: string, values: Line['values'], colour = 'series-1'): Line => ({
    label,
    values,
    colour,
  })
  const limit = history.at_ms.map(() => freshness_objective_ms ?? null)
  const objective = { ...line('Objective', limit, 'bad'), isDashed: true, isLimit: true }
  return [
    {
      title: 'Throughput',
      unit: RECORD_RATE,
      lines: [line('Records', history.records_per_second)],
      empty: NOT_YET,
    },
    {
      title: 'Gateway traffic',
      unit: BYTE_RATE,
      lines: [
        line('In', history.produced_bytes_per_second),
        { ...line('Out', history.fetched_bytes_per_second, 'series-3'), isDashed: true },
      ],
      empty: NOT_YET,
    },
    {
      title: 'Consumer lag',
      unit: RECORDS,
      lines: [line('Records behind', history.lag_records)],
      empty: "No group's lag has been measured yet.",
    },
    {
      title: 'Table freshness',
      unit: DURATION,
      lines: [line('Behind', history.freshness_ms), ...(freshness_objective_ms ? [objective] : [])],
      empty: table === null ? 'The topic has no table.' : NOT_YET,
    },
  ]
}

export function Charts({ history, status }: { history: History; status: Status }): VNode {
  const figures = figuresOf(history, status)
  const columns: Column<number>[] = [
    { title: 'Time', cell: (at) => <time>{formatTime(history.at_ms[at])}</time> },
    ...figures.flatMap(({ title, unit, lines }) =>
      lines.map(({ label, values }) => ({
        title: `${title}: ${label.toLowerCase()}`,
        isNumeric: true,
        cell: (at: number) => unit.format(values[at]),
      })),
    ),
  ]
  const newestFirst = [...history.at_ms.keys()].reverse()
  return (
    <>
      <div class="charts">
        {figures.map((figure) => (
          <Chart key={figure.title} atMs={history.at_ms} {...figure} />
        ))}
      </div>
      {newestFirst.length > 0 && (
        <details>
          <summary class="muted">The charts as a table</summary>
          <Table label="History" columns={columns} rows={newestFirst} pageRows={TABLE_ROWS} />
        </details>
      )}
    </>
  )
}
