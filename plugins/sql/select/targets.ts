// Works out what a name in a SELECT stands for, and which snapshot of it is meant.
import { IcebridgeError, isKind } from '../../../schemas/errors.ts'
import {
  type Snapshot,
  snapshotById,
  type TableMetadata,
} from '../../../schemas/iceberg/metadata.ts'
import { mistakeAt } from '../../../schemas/sql/mistake.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { suggest } from '../../../schemas/sql/suggest.ts'
import type { Token } from '../../../schemas/sql/tokens.ts'
import { qualified, type TableName, type TableSource } from '../../iceberg/service.ts'
import type { Topic } from '../../topics/service.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import type { Needs } from '../needs.ts'
import { REJECTED_ROWS } from '../output/rejects.ts'
import { sqlOf } from './constants.ts'
import type { Mention } from './naming.ts'
import { nodesIn } from './tree.ts'

const TRAVEL_HINT = "Write AT (VERSION => 123) or AT (TIMESTAMP => '2025-01-31 12:00:00')."

/** A table of the catalog, or one that its topic will have. */
export interface Table {
  readonly name: TableName
  readonly metadata: TableMetadata | undefined
  readonly source: TableSource | undefined
}

/** A relation without a table is read from its topic. */
export type Target =
  | { readonly relation: Relation; readonly table?: Table | undefined }
  | { readonly relation?: undefined; readonly table: Table }

export interface Known {
  readonly relations: readonly Relation[]
  readonly fed: readonly { readonly topic: Topic; readonly name: TableName }[]
}

export async function knownNames({ relations, tableSources }: Needs): Promise<Known> {
  return { relations: [...(await relations.list()), REJECTED_ROWS], fed: await tableSources.all() }
}

export async function targetOf(needs: Needs, known: Known, { typed }: Mention): Promise<Target> {
  const relation = known.relations.find(({ name }) => typed.length === 1 && name === typed[0].value)
  if (relation === undefined) return { table: await tableNamed(needs, known, typed) }
  if (relation.kind !== 'table') return { relation }
  const fed = known.fed.find(({ topic }) => topic.name === relation.topic)
  if (fed) return { relation, table: await load(needs, known, fed.name) }
  if (relation === REJECTED_ROWS) return { relation }
  const message = `The topic ${relation.topic} of the table ${relation.name} is gone.`
  throw mistakeAt(typed[0], message, 'DROP the table, and create it again.')
}

async function tableNamed(needs: Needs, known: Known, typed: Mention['typed']): Promise<Table> {
  const { namespace } = needs.tableSources
  const isBare = typed.length === 1
  const spelled = (spell: (word: string) => string): TableName => {
    const parts = typed.map(({ kind, text, value }) => (kind === 'word' ? spell(text) : value))
    return { namespace: isBare ? namespace : parts.slice(0, -1), name: parts.at(-1) ?? '' }
  }
  const fits = (...parts: string[]): boolean =>
    parts.length === typed.length && typed.every((token, index) => names(token, parts[index]))
  const fitsTable = (table: TableName): boolean =>
    isBare ? liesIn(table, namespace) && fits(table.name) : fits(...table.namespace, table.name)
  // A catalog cannot be searched without regard to case, so the likely spellings are tried.
  const candidates = [
    spelled((word) => word.toLowerCase()),
    spelled((word) => word),
    ...known.fed.flatMap(({ name }) => (fitsTable(name) ? name : [])),
    ...known.fed.flatMap(({ topic, name }) => (fits(topic.name) ? name : [])),
    spelled((word) => word.toUpperCase()),
  ]
  for (const name of new Map(candidates.map((each) => [qualified(each), each])).values()) {
    const table = await load(needs, known, name)
    if (table.metadata || table.source) return table
  }
  const given = typed.map(({ value }) => value).join('.')
  const choices = [
    ...known.relations.map(({ name }) => name),
    ...known.fed.map(({ name }) =>
      isBare && liesIn(name, namespace) ? name.name : qualified(name),
    ),
  ]
  const message = `There is no stream, changelog or table named ${given}.`
  throw mistakeAt(typed[0], message, suggest(given, choices))
}

function liesIn(table: TableName, namespace: readonly string[]): boolean {
  return table.namespace.join('.') === namespace.join('.')
}

function names({ kind, value }: Token, name = ''): boolean {
  return value === (kind === 'word' ? name.toLowerCase() : name)
}

async function load(needs: Needs, known: Known, name: TableName): Promise<Table> {
  const metadata = (await needs.catalog.load(name))?.metadata
  const sources = known.fed
    .filter((fed) => qualified(fed.name) === qualified(name))
    .flatMap(({ topic }) => needs.tableSources.sourceOf(topic, metadata) ?? [])
  if (metadata === undefined && sources.length > 1) {
    const topics = sources.map(({ topic }) => topic.name).join(' and ')
    const message = `${topics} both want the table ${qualified(name)}. Set iceberg.table for one.`
    throw new IcebridgeError('conflict', message)
  }
  return { name, metadata, source: sources[0] }
}

/** Nothing unless the query asks for one. */
export async function snapshotOf(
  sandbox: Sandbox,
  { node, typed: [place] }: Mention,
  { table }: Target,
): Promise<Snapshot | undefined> {
  if (!node.at_clause) return undefined
  const metadata = table?.metadata
  if (metadata === undefined) {
    const hint =
      'Only an Iceberg table has them, from its first commit on. Name it as namespace.name.'
    throw mistakeAt(place, `${place.value} has no snapshots.`, hint)
  }
  const byTime = node.at_clause.unit.toUpperCase() === 'TIMESTAMP'
  // It runs before the tables' views exist, so a subquery could only see the engine's own.
  if (nodesIn(node.at_clause.expr).some((each) => each.class === 'SUBQUERY')) {
    throw mistakeAt(place, 'A subquery cannot choose a snapshot.', TRAVEL_HINT)
  }
  const given = await sqlOf(sandbox, node.at_clause.expr)
  const value = byTime ? `epoch_ms(${given}::TIMESTAMPTZ)` : given
  const [row] = await sandbox
    .rows<{ text: string | null }>(`SELECT ${value}::VARCHAR AS text`)
    .catch((error: unknown) => (isKind(error, 'invalid') ? [] : Promise.reject(error)))
  const text = row?.text ?? ''
  if (!/^-?\d+$/.test(text)) {
    throw mistakeAt(
      place,
      `This is not a ${byTime ? 'time' : "snapshot's id"}: ${given}.`,
      TRAVEL_HINT,
    )
  }
  const log = metadata['snapshot-log']
  const id = byTime
    ? log.findLast((entry) => entry['timestamp-ms'] <= Number(text))?.['snapshot-id']
    : BigInt(text)
  const snapshot = id === undefined ? undefined : snapshotById(metadata, id)
  if (snapshot) return snapshot
  const oldest = log.find((entry) => snapshotById(metadata, entry['snapshot-id']))
  throw mistakeAt(
    place,
    `The table has no snapshot ${byTime ? 'from that time' : text}.`,
    oldest
      ? `Its oldest is ${oldest['snapshot-id']}, from ${new Date(oldest['timestamp-ms']).toISOString()}.`
      : 'Nothing has been committed to it yet.',
  )
}
