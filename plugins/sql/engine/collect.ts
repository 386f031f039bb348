// A query's answer as the JSON that a user is sent.
import type { operations } from './collecting.ts'
import type { Sandbox } from './sandbox.ts'
import type { Limits } from './settings.ts'

export type ResultLimits = Pick<Limits, 'resultRows' | 'resultBytes'>

export interface Collected {
  /** No two have the same name. A type is text, as `DESCRIBE` shows it. */
  readonly columns: readonly { readonly name: string; readonly type: string }[]
  /** An array of objects, whose integers and decimals have every digit. */
  readonly rowsJson: string
  readonly isTruncated: boolean
}

const COLLECTING = new URL('./collecting.ts', import.meta.url)

export function collectRows(
  sandbox: Sandbox,
  sql: string,
  limits: ResultLimits = sandbox.limits,
): Promise<Collected> {
  return sandbox.call<typeof operations, 'collect'>(COLLECTING, 'collect', { sql, limits })
}
