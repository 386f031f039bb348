// Checks a continuous query with DuckDB, and finds its inputs, its columns and its plan.
import { explainFailure } from '../../../schemas/sql/explain.ts'
import { type Fragment, sql } from '../../../schemas/sql/fragment.ts'
import { mistakeAt } from '../../../schemas/sql/mistake.ts'
import { splitClauses } from '../../../schemas/sql/plan/clauses.ts'
import { type FindRelation, readFrom } from '../../../schemas/sql/plan/from.ts'
import { expandStars, type Item, nameItems } from '../../../schemas/sql/plan/items.ts'
import type { Plan } from '../../../schemas/sql/plan/plan.ts'
import { planQuery } from '../../../schemas/sql/plan/planner.ts'
import { checkOutline, outline } from '../../../schemas/sql/plan/query.ts'
import { OUTPUT_META } from '../../../schemas/sql/plan/sources.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { Token } from '../../../schemas/sql/tokens.ts'
import type { SqlColumn } from '../../../schemas/sql/types.ts'
import { EngineError } from '../engine/errors.ts'
import { inspect } from '../engine/guard.ts'
import type { Sandbox } from '../engine/sandbox.ts'

export interface CompiledQuery {
  /** The stream, and then each changelog once. */
  readonly inputs: readonly Relation[]
  readonly columns: readonly SqlColumn[]
  readonly isWindowed: boolean
  readonly plan: Plan
}

/** DuckDB lists these as macros, though they aggregate. */
const AGGREGATE_MACROS =
  'geomean geometric_mean wavg weighted_avg json_group_array json_group_object'.split(' ')

/** Takes the tokens that follow AS, and leaves nothing in the sandbox. */
export async function compileQuery(
  sandbox: Sandbox,
  tokens: readonly Token[],
  lookup: FindRelation,
): Promise<CompiledQuery> {
  const written = splitClauses(tokens)
  const from = await readFrom(written.from, lookup)
  const clauses = { ...written, items: expandStars(written.items, from) }
  const expressions = outline(clauses, from)
  const aliases = checkOutline(await inspect(sandbox, expressions), expressions, from)
  const items = nameItems(clauses.items, aliases)
  const aggregates = await aggregateNames(sandbox)
  const { plan, checks, result } = planQuery({ ...clauses, items, from, aggregates })
  for (const select of [...checks, result]) await bind(sandbox, select)
  const changelogs = new Map(plan.lookups.map(({ changelog }) => [changelog.name, changelog]))
  return {
    inputs: [plan.stream, ...changelogs.values()],
    columns: await columnsOf(sandbox, result, items),
    isWindowed: plan.aggregation !== undefined,
    plan,
  }
}

async function aggregateNames(sandbox: Sandbox): Promise<Set<string>> {
  const functions = await sandbox.rows<{ name: string }>(
    `SELECT DISTINCT function_name AS name FROM duckdb_functions() WHERE function_type = 'aggregate'`,
  )
  return new Set([...functions.map(({ name }) => name), ...AGGREGATE_MACROS])
}

async function bind(sandbox: Sandbox, select: Fragment): Promise<void> {
  const statement = sql`DESCRIBE ${select}`
  await sandbox.run(statement.text).catch((error: unknown) => {
    throw error instanceof EngineError ? explainFailure(error.message, statement) : error
  })
}

async function columnsOf(
  sandbox: Sandbox,
  result: Fragment,
  items: readonly Item[],
): Promise<SqlColumn[]> {
  const described = await sandbox.describe(result.text).catch((error: unknown) => {
    if (!(error instanceof EngineError)) throw error
    const item = items.find(({ name }) => error.message.includes(`column ${name} `))
    throw mistakeAt(item?.expression[0], error.message, 'Wrap the expression in a CAST.')
  })
  const columns = described.slice(0, -OUTPUT_META.length)
  const spread = items.find(({ name }, index) => columns[index]?.name !== name)
  if (spread || columns.length !== items.length) {
    const message = 'This expression gives several columns.'
    throw mistakeAt((spread ?? items.at(-1))?.expression[0], message, 'Select each field with ->.')
  }
  return columns
}
