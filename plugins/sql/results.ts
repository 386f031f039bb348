// What a statement answers, and its JSON.
import { stringify } from 'lossless-json'
import type { Collected } from './engine/collect.ts'

export type Result = Collected | { readonly message: string }

/** `types` names the columns in order, and the rows' other fields are left out. */
export function tableOf<Row extends object>(
  types: { readonly [K in keyof Row & string]?: string },
  rows: readonly Row[],
): Collected {
  const columns = Object.entries(types).map(([name, type]) => ({ name, type: String(type) }))
  const shown = rows.map((row) =>
    Object.fromEntries(columns.map(({ name }) => [name, Reflect.get(row, name) ?? null])),
  )
  return { columns, rowsJson: stringify(shown) ?? '[]', isTruncated: false }
}

/** The rows are JSON already, so a large answer is never parsed on the worker's event loop. */
export function resultJson(result: Result): string {
  if ('message' in result) return JSON.stringify(result)
  const { rowsJson, isTruncated: truncated, ...rest } = result
  return `${JSON.stringify({ ...rest, truncated }).slice(0, -1)},"rows":${rowsJson}}`
}
