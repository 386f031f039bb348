// Refuses a user's query that reaches for anything but tables. DuckDB's own lock is a second layer.
import { explainFailure } from '../../../schemas/sql/explain.ts'
import { type Fragment, tokenAtByte } from '../../../schemas/sql/fragment.ts'
import { mistakeAt } from '../../../schemas/sql/mistake.ts'
import { quoteText } from '../../../schemas/sql/quoting.ts'
import type { Sandbox } from './sandbox.ts'

/** A part of what DuckDB's `json_serialize_sql` gives. */
export type SyntaxNode = { readonly [field: string]: unknown }

interface Refusal {
  readonly message: string
  readonly hint: string
}

const TABLE_FUNCTIONS = ['unnest', 'range', 'generate_series', 'json_each', 'json_tree']
const QUERY_NODES = new Set(['SELECT_NODE', 'SET_OPERATION_NODE', 'RECURSIVE_CTE_NODE', 'CTE_NODE'])
/** These tell of the worker, change the engine, or take SQL as text, which this guard cannot see. */
const REFUSED_FUNCTION =
  /^(?:getenv|getvariable|version|current_(?:setting|query\w*|database|catalog|schemas?|\w+_id)|txid_current|in_search_path|get_block_size|format_type|write_log|sleep_ms|nextval|currval|setval|json_(?:de)?serialize_\w+|(?:pg|duckdb|pragma)_\w+)$/
const FILE_NAME =
  /[/\\*?:]|\.(?:csv|tsv|txt|json|jsonl|ndjson|parquet|avro|xlsx|db|ddb|duckdb|sqlite|gz|zst)$/
const ENGINE_TABLE =
  /(?:^|\.)(?:(?:duckdb|pragma)_\w+$|sqlite_(?:temp_)?(?:master|schema)$)|^(?:system|pg_catalog|information_schema)\./

const ONE_SELECT: Refusal = {
  message: 'Only a single SELECT can stand here.',
  hint: 'Read with SELECT, and write with CREATE STREAM … AS or CREATE TABLE … AS.',
}
const READ_TABLES = 'SQL reads relations and Iceberg tables, and no files or addresses.'

function nameOf(node: SyntaxNode, ...fields: string[]): string {
  const parts = fields.map((field) => node[field]).filter((part) => part)
  return parts.join('.').toLowerCase()
}

function refusalOf(node: SyntaxNode): Refusal | undefined {
  const type = typeof node.type === 'string' ? node.type : ''
  if (type === 'SHOW_REF' || (type.endsWith('_NODE') && !QUERY_NODES.has(type))) return ONE_SELECT
  if (type === 'TABLE_FUNCTION') {
    const name = nameOf(node.function as SyntaxNode, 'function_name')
    if (TABLE_FUNCTIONS.includes(name)) return undefined
    const hint = `${READ_TABLES} The table functions are ${TABLE_FUNCTIONS.join(', ')}.`
    return { message: `The table function ${name} is not available.`, hint }
  }
  if (type === 'BASE_TABLE') {
    const name = nameOf(node, 'catalog_name', 'schema_name', 'table_name')
    // Only the last part is looked at for a file, since `shop.csv` may be a table in a namespace.
    if (!FILE_NAME.test(nameOf(node, 'table_name')) && !ENGINE_TABLE.test(name)) return undefined
    return { message: `${name} is not a table that SQL can read.`, hint: READ_TABLES }
  }
  const name = nameOf(node, 'function_name')
  if (!REFUSED_FUNCTION.test(name)) return undefined
  const hint = 'SQL cannot see or change the worker that runs it.'
  return { message: `The function ${name} is not available.`, hint }
}

function check(tree: SyntaxNode, query: Fragment): void {
  const pending = [{ node: tree, position: 0 }]
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { node } = next
    // A node without a place of its own has the greatest 64-bit number.
    const own = node.query_location
    const position = Number.isSafeInteger(own) ? Number(own) : next.position
    const refusal = refusalOf(node)
    if (refusal) throw mistakeAt(tokenAtByte(query, position), refusal.message, refusal.hint)
    for (const child of Object.values(node).reverse()) {
      if (typeof child === 'object' && child) pending.push({ node: child as SyntaxNode, position })
    }
  }
}

/** Parses the query without binding it, and returns its `node`, or throws a `SqlMistake`. */
export async function inspect(sandbox: Sandbox, query: Fragment): Promise<SyntaxNode> {
  const [row] = await sandbox.rows<{ json: string }>(
    `SELECT json_serialize_sql(${quoteText(query.text)})::VARCHAR AS json`,
  )
  const json = row?.json ?? '{}'
  const parsed: { error_type?: string; statements?: { node: SyntaxNode }[] } = JSON.parse(json)
  if (parsed.error_type && parsed.error_type !== 'not implemented')
    throw explainFailure(json, query)
  const [statement, another] = parsed.statements ?? []
  if (!statement || another) {
    throw mistakeAt(query.spans[0]?.token, ONE_SELECT.message, ONE_SELECT.hint)
  }
  check(statement.node, query)
  return statement.node
}
