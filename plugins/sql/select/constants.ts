// Has DuckDB work out a query's constants, in the type of the column that they are compared with.
import { familyOf } from '../../../schemas/copy/table-columns.ts'
import { isKind } from '../../../schemas/errors.ts'
import type { Comparable, Condition } from '../../../schemas/iceberg/pruning.ts'
import { quoteText } from '../../../schemas/sql/quoting.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import type { Comparison } from './comparisons.ts'
import { engineType } from './projection.ts'
import type { Node } from './tree.ts'

const MAX_CONSTANTS = 200

interface Domain {
  /** The constants' types to which the column is cast without two of its values becoming one. */
  readonly accepts: RegExp
  /** Of the constant `v`, once it has the column's type. */
  readonly text: string
  parse(text: string): Comparable
}

const EXACT: Domain = {
  accepts: /^(TINYINT|SMALLINT|INTEGER|BIGINT|DECIMAL\(.*\))$/,
  text: 'v',
  parse: (text) => BigInt(text.replace('.', '')),
}
const FLOATING: Domain = {
  accepts: /^(TINYINT|SMALLINT|INTEGER|BIGINT|DECIMAL\(.*\)|FLOAT|DOUBLE)$/,
  text: 'v::DOUBLE',
  parse: Number,
}
const INSTANT: Domain = {
  accepts: /^(DATE|TIMESTAMP|TIMESTAMP WITH TIME ZONE)$/,
  text: 'epoch_us(v)',
  parse: BigInt,
}
const DOMAINS: Readonly<Record<string, Domain>> = {
  int: EXACT,
  long: EXACT,
  decimal: EXACT,
  float: FLOATING,
  double: FLOATING,
  timestamp: INSTANT,
  timestamptz: INSTANT,
  date: { ...INSTANT, text: "v - DATE '1970-01-01'" },
  string: { accepts: /^VARCHAR$/, text: 'v', parse: (text) => Buffer.from(text) },
}

/** Leaves out each comparison with a constant that the column's type cannot hold exactly. */
export async function conditionsOf(
  sandbox: Sandbox,
  comparisons: readonly Comparison[],
): Promise<Condition[]> {
  const conditions: Condition[] = []
  for (const { constants, ...comparison } of comparisons) {
    if (constants.length > MAX_CONSTANTS) continue
    const values: Comparable[] = []
    for (const constant of constants) {
      const value = await comparableOf(sandbox, constant, comparison.type)
      if (value !== undefined) values.push(value)
    }
    if (values.length === constants.length) conditions.push({ ...comparison, values })
  }
  return conditions
}

async function comparableOf(
  sandbox: Sandbox,
  constant: Node,
  type: string,
): Promise<Comparable | undefined> {
  const domain = DOMAINS[familyOf(type)]
  if (domain === undefined) return undefined
  try {
    const sql = await sqlOf(sandbox, constant)
    const [row] = await sandbox.rows<{ type: string; text: string | null }>(
      `SELECT typeof(${sql}) AS type, (${domain.text})::VARCHAR AS text
       FROM (SELECT TRY_CAST(${sql} AS ${engineType(type)}) AS v) WHERE v = ${sql}`,
    )
    if (row === undefined || row.text === null) return undefined
    // Text in quotes takes the type of what it is compared with.
    const isAccepted = constant.literal?.kind === 'STRING' || domain.accepts.test(row.type)
    return isAccepted ? domain.parse(row.text) : undefined
  } catch (error) {
    // The query itself will say what is wrong, and where.
    if (isKind(error, 'invalid')) return undefined
    throw error
  }
}

/** An expression of the parse tree as text, in brackets. */
export async function sqlOf(sandbox: Sandbox, expression: Node): Promise<string> {
  const node = {
    type: 'SELECT_NODE',
    cte_map: {},
    select_list: [expression],
    from_table: { type: 'EMPTY' },
    aggregate_handling: 'STANDARD_HANDLING',
  }
  // "No location" is a number that JavaScript has rounded.
  const json = JSON.stringify({ error: false, statements: [{ node }] }, (key, value) =>
    key.startsWith('query_location') ? undefined : value,
  )
  const [row] = await sandbox.rows<{ sql: string }>(
    `SELECT json_deserialize_sql(${quoteText(json)}) AS sql`,
  )
  return `(${row?.sql.slice('SELECT '.length)})`
}
