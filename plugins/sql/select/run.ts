// Answers a plain SELECT: makes a view for each table that it names, and has DuckDB run it.
import { isKind } from '../../../schemas/errors.ts'
import { groupBy } from '../../../schemas/group-by.ts'
import type { Snapshot } from '../../../schemas/iceberg/metadata.ts'
import type { Field } from '../../../schemas/iceberg/schema.ts'
import { explainFailure } from '../../../schemas/sql/explain.ts'
import { quoteName } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { Token } from '../../../schemas/sql/tokens.ts'
import { translate } from '../../../schemas/sql/translate.ts'
import { duckType } from '../../../schemas/sql/type-text.ts'
import { qualified } from '../../iceberg/service.ts'
import { type Collected, collectRows } from '../engine/collect.ts'
import { EngineError } from '../engine/errors.ts'
import { inspect } from '../engine/guard.ts'
import { loadRelation } from '../input/load.ts'
import type { Needs } from '../needs.ts'
import { Fetcher } from './fetcher.ts'
import { type Mention, mentionsIn, withViews } from './naming.ts'
import { namesUsedIn, referencesIn } from './references.ts'
import { type ReadTable, readTable, type Scan, type Statement } from './table-reader.ts'
import { knownNames, snapshotOf, type Target, targetOf } from './targets.ts'
import { folded, type Node } from './tree.ts'

/** A file may be deleted between the loading of a snapshot and its reading. */
const MAX_ATTEMPTS = 3

export interface Selected extends Collected {
  readonly scan: readonly Scan[]
  /** Why the answer may lack some records. */
  readonly notes: readonly string[]
}

interface Use {
  readonly mention: Mention
  readonly target: Target
  readonly snapshot: Snapshot | undefined
}

interface View {
  readonly scan?: Scan
  readonly notes: readonly string[]
}

export async function runSelect(
  needs: Needs,
  tokens: readonly Token[],
  outer: AbortSignal,
): Promise<Selected> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await needs.engine.forStatement(outer, (sandbox, signal) =>
        select({ needs, sandbox, signal, fetcher: new Fetcher(sandbox, signal) }, tokens),
      )
    } catch (error) {
      if (!isKind(error, 'missing') || attempt === MAX_ATTEMPTS) throw error
    }
  }
}

async function select(statement: Statement, tokens: readonly Token[]): Promise<Selected> {
  const { needs, sandbox } = statement
  const query = translate(tokens)
  const tree = (await inspect(sandbox, query)) as Node
  const references = referencesIn(tree)
  const mentions = mentionsIn(query, references)
  const known = await knownNames(needs)
  const uses: Use[] = []
  for (const mention of mentions) {
    const target = await targetOf(needs, known, mention)
    uses.push({ mention, target, snapshot: await snapshotOf(sandbox, mention, target) })
  }
  const names = namesUsedIn(tree, references)
  const isUsed = ({ name }: Field): boolean => names?.has(folded(name)) ?? true
  const views: View[] = []
  // A table that is named twice is read once, so that both see the same rows.
  for (const [view, alike] of groupBy(uses, viewOf)) {
    views.push(await createView(statement, view, alike, isUsed))
  }
  const final = withViews(query, new Map(uses.map((use) => [use.mention, viewOf(use)])))
  const collected = await collectRows(sandbox, final.text).catch((error: unknown) => {
    throw error instanceof EngineError ? explainFailure(error.message, final) : error
  })
  return {
    ...collected,
    scan: views.flatMap(({ scan }) => scan ?? []),
    notes: views.flatMap(({ notes }) => notes),
  }
}

/** In hexadecimal, since DuckDB ignores the case even of a quoted name. */
function viewOf({ target: { relation, table }, snapshot }: Use): string {
  const identity = [relation?.name, table && qualified(table.name), snapshot?.['snapshot-id']]
  return `source_${Buffer.from(identity.join('\n')).toString('hex')}`
}

async function createView(
  statement: Statement,
  view: string,
  uses: readonly Use[],
  isUsed: (field: Field) => boolean,
): Promise<View> {
  const { needs, sandbox, signal } = statement
  const { target, snapshot } = uses[0] as Use
  const { relation, table } = target
  if (relation && relation.kind !== 'table') {
    return { notes: await loadRelation(sandbox, needs, relation, view, signal) }
  }
  const references = uses.map(({ mention }) => mention)
  const isShown = (field: Field): boolean =>
    relation?.columns.some(({ name }) => name === field.name) ?? true
  const request = {
    snapshot,
    references,
    isUsed: (field: Field) => isShown(field) && isUsed(field),
    isComparable: (field: Field) => isShown(field) && !isRecast(field, relation),
  }
  const read = table && (await readTable(statement, { table, ...request }))
  const sql = relation ? declaredSql(relation, read) : read?.sql
  await sandbox.run(`CREATE VIEW ${view} AS ${sql}`)
  return read ?? { notes: [] }
}

/** A time or a UUID is stored as text, whose bounds say nothing of it. So may a struct's field be. */
function isRecast({ name }: Field, relation: Relation | undefined): boolean {
  const kind = relation?.columns.find((column) => column.name === name)?.type.kind
  return kind === 'TIME' || kind === 'UUID' || kind === 'STRUCT'
}

/** A table gets its columns with its first row. */
function declaredSql({ columns }: Relation, read: ReadTable | undefined): string {
  const stored = new Set(read?.schema.fields.map(({ name }) => name))
  const list = columns.map(({ name, type }) => {
    const value = stored.has(name) ? quoteName(name) : 'NULL'
    return `CAST(${value} AS ${duckType(type)}) AS ${quoteName(name)}`
  })
  return `SELECT ${list.join(', ')} ${read ? `FROM (${read.sql})` : 'LIMIT 0'}`
}
