// A table that sorts by its columns, and draws one page of rows at a time.
import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useMemo, useState } from 'preact/hooks'
import { formatCount } from './formats.ts'

const PAGE_ROWS = 50
const ALPHABET = new Intl.Collator('en', { numeric: true })

export interface Column<Row> {
  readonly title: string
  cell(row: Row): ComponentChildren
  /** Aligned to the right, and sorted with the largest first. */
  readonly isNumeric?: boolean
  /** Makes the title a button. Nulls come last. */
  sortBy?(row: Row): string | number | null
}

interface Props<Row> {
  /** The table's name for screen readers. */
  readonly label: string
  readonly columns: readonly Column<Row>[]
  readonly rows: readonly Row[]
  /** Keeps the focus on its row when rows move. */
  rowKey?(row: Row): string | number
  readonly empty?: ComponentChildren
  readonly pageRows?: number
  /** When it changes, such as with a filter, the table turns to its first page. */
  readonly subset?: unknown
}

interface Order {
  readonly index: number
  readonly direction: 'ascending' | 'descending'
}

export function Table<Row>(props: Props<Row>): VNode {
  const { label, columns, rows, rowKey, empty = 'None.', pageRows = PAGE_ROWS } = props
  const [order, setOrder] = useState<Order>()
  const [wantedPage, setPage] = useState(0)
  const ordered = useMemo(() => sorted(rows, columns, order), [rows, columns, order])
  useLayoutEffect(() => setPage(0), [props.subset])
  useSteadyFocus()
  if (rows.length === 0) return <div class="empty">{empty}</div>

  const lastPage = Math.ceil(rows.length / pageRows) - 1
  const page = Math.min(wantedPage, lastPage)
  const first = page * pageRows
  const shown = ordered.slice(first, first + pageRows)

  function sortOn(index: number): void {
    const descends =
      order?.index === index ? order.direction === 'ascending' : columns[index]?.isNumeric
    setOrder({ index, direction: descends ? 'descending' : 'ascending' })
    setPage(0)
  }
  // Not `disabled`, which would drop the focus on reaching the last page.
  const turner = (title: string, to: number): VNode => {
    const exists = to >= 0 && to <= lastPage
    return (
      <button type="button" aria-disabled={!exists} onClick={() => exists && setPage(to)}>
        {title}
      </button>
    )
  }

  return (
    <>
      {/* Above the rows, so that the keyboard need not pass them all. */}
      {lastPage > 0 && (
        <nav class="pager" aria-label={`Pages of ${label}`}>
          <span class="muted" aria-live="polite">
            {formatCount(first + 1)}–{formatCount(first + shown.length)} of{' '}
            {formatCount(rows.length)}
          </span>
          {turner('Previous', page - 1)}
          {turner('Next', page + 1)}
        </nav>
      )}
      <div class="scroller">
        <table aria-label={label}>
          <thead>
            <tr>
              {columns.map(({ title, isNumeric, sortBy }, index) => (
                <th
                  key={index}
                  scope="col"
                  class={isNumeric ? 'numeric' : undefined}
                  aria-sort={order?.index === index ? order.direction : undefined}
                >
                  {sortBy === undefined ? (
                    title
                  ) : (
                    <button type="button" onClick={() => sortOn(index)}>
                      {title}
                    </button>
                  )}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row, place) => (
              <tr key={rowKey?.(row) ?? first + place}>
                {columns.map(({ cell, isNumeric }, index) => (
                  <td key={index} class={isNumeric ? 'numeric' : undefined}>
                    {cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </>
  )
}

/** A browser takes the focus from an element whose row is moved. */
function useSteadyFocus(): void {
  const focused = document.activeElement
  useLayoutEffect(() => {
    if (document.activeElement !== document.body || !(focused instanceof HTMLElement)) return
    focused.focus({ preventScroll: true })
  })
}

function sorted<Row>(
  rows: readonly Row[],
  columns: readonly Column<Row>[],
  order: Order | undefined,
): readonly Row[] {
  const sortBy = order && columns[order.index]?.sortBy
  if (!sortBy) return rows
  const sign = order.direction === 'ascending' ? 1 : -1
  return rows.toSorted((one, other) => {
    const [a, b] = [sortBy(one), sortBy(other)]
    if (a === null || b === null) return Number(a === null) - Number(b === null)
    if (typeof a === 'number' && typeof b === 'number') return sign * (a - b)
    return sign * ALPHABET.compare(String(a), String(b))
  })
}
