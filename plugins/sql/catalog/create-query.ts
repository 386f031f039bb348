// Starts a continuous query in steps that may each be repeated: its name, output and connector.
import { randomUUID } from 'node:crypto'
import { IcebridgeError, isKind } from '../../../schemas/errors.ts'
import { timestampColumn } from '../../../schemas/sql/declare.ts'
import { mistakeAt } from '../../../schemas/sql/mistake.ts'
import { isTopicName } from '../../../schemas/sql/options.ts'
import type { Query, Relation } from '../../../schemas/sql/relation.ts'
import type { StatementOf } from '../../../schemas/sql/statements.ts'
import { defaultTableName } from '../../iceberg/service.ts'
import type { Needs } from '../needs.ts'
import { compileQuery } from '../operators/compile.ts'
import { ensureRejects } from '../output/rejects.ts'
import { createOutput } from '../output/topics.ts'
import { CONNECTOR_CLASS, connectorOf } from './connector-names.ts'
import { partitionsOf } from './lookup.ts'
import type { Entries, Entry, Stage } from './relations.ts'
import { reserve, titleOf } from './rules.ts'

type CreateAs = StatementOf<'create-as'>
type Derived = Relation & { readonly query: Query }

const ENCODINGS = { stream: 'json', table: 'registry' } as const

interface Draft {
  /** Its query has no output yet. */
  readonly relation: Derived
  readonly inputs: readonly Relation[]
  readonly partitions: number
}

export async function createQuery(
  needs: Needs,
  statement: CreateAs,
  signal: AbortSignal,
): Promise<void> {
  const { relations, connectors } = needs
  const draft = await draftOf(needs, statement, signal)
  const { name } = draft.relation
  const connector = connectorOf(name)
  if ((await connectors.status(connector)) && !(await relations.entry(name))) {
    const message = `There is already a connector named ${connector}. Delete it, or choose another name.`
    throw new IcebridgeError('conflict', message)
  }
  const reserved = await relations.change(name, (entries) =>
    reserve(entries, draft.relation, draft.inputs),
  )
  let relation = reserved.relation as Derived
  if (relation.query.outputTopicId === '') relation = await addOutput(needs, relation, draft)
  await ensureRejects(needs)
  await connectors.ensure(connector, { 'connector.class': CONNECTOR_CLASS })
  await relations.change(name, (entries) => advanced(entries, relation, 'ready'))
}

async function draftOf(needs: Needs, statement: CreateAs, signal: AbortSignal): Promise<Draft> {
  const { name, options, relationKind: kind } = statement
  const { inputs, columns, isWindowed } = await needs.engine.forStatement(signal, (sandbox) =>
    compileQuery(sandbox, statement.select, (input) => needs.relations.get(input)),
  )
  const [source] = inputs
  if (source === undefined) throw new Error('A compiled query reads a stream.')
  const [sourcePartitions = 1] = await Promise.all(
    inputs.map(({ topic }) => partitionsOf(needs, topic, statement.start)),
  )
  checkOptions(statement, isWindowed)
  const table = options.tableName ?? defaultTableName(name.value)
  const relation: Derived = {
    version: 1,
    name: name.value,
    kind,
    topic: options.topic ?? name.value,
    columns,
    valueEncoding: ENCODINGS[kind],
    primaryKey: [],
    timestamp: timestampColumn(options, columns),
    latenessMs: options.latenessMs ?? source.latenessMs,
    idleMs: options.idleMs ?? source.idleMs,
    query: {
      id: randomUUID(),
      select: statement.selectText,
      inputs: inputs.map((input) => input.name),
      outputTopicId: '',
      table: options.namespace === undefined ? table : `${options.namespace}.${table}`,
    },
    text: statement.text,
  }
  return { relation, inputs, partitions: options.partitions ?? (isWindowed ? 1 : sourcePartitions) }
}

function checkOptions({ name, options }: CreateAs, isWindowed: boolean): void {
  const { places, partitions = 1, topic = name.value } = options
  if (!isTopicName(topic)) {
    const hint = "Name the query's topic with WITH ('topic'='…')."
    throw mistakeAt(name, `${name.text} cannot be the name of a topic.`, hint)
  }
  if (isWindowed && partitions !== 1) {
    const message = 'Windows are written to one partition.'
    throw mistakeAt(places['topic.partitions'], message, "Leave 'topic.partitions' out.")
  }
  const timing = places.lateness ?? places['idle.timeout']
  if (timing !== undefined && options.timestamp === undefined) {
    const message = 'A query keeps the time of the stream that it reads.'
    throw mistakeAt(timing, message, 'Give this option where that stream is declared.')
  }
}

async function addOutput(needs: Needs, relation: Derived, { partitions }: Draft): Promise<Derived> {
  const { name, query } = relation
  const isStillBare = (entry: Entry | undefined): boolean =>
    entry?.relation.query?.id === query.id && entry.relation.query.outputTopicId === ''
  try {
    const output = await createOutput(needs, { ...relation, table: query.table, partitions })
    const made = { ...query, outputTopicId: output.topicId, table: output.table }
    const whole = { ...relation, query: made }
    await needs.relations.change(name, (entries) => advanced(entries, whole, 'creating'))
    return whole
  } catch (error) {
    if (!isKind(error, 'invalid') && !isKind(error, 'conflict')) throw error
    // A refused statement leaves nothing behind, unless a twin of it has come further.
    const left = await needs.relations.change(name, (entries) =>
      isStillBare(entries.get(name)) ? undefined : entries.get(name),
    )
    if (left?.relation.query?.id !== query.id) throw error
    return left.relation as Derived
  }
}

function advanced(entries: Entries, relation: Derived, stage: Stage): Entry {
  const entry = entries.get(relation.name)
  if (entry?.relation.query?.id !== relation.query.id || entry.stage === 'dropping') {
    const message = `The ${titleOf(relation)} was dropped while it was being created.`
    throw new IcebridgeError('conflict', message)
  }
  return entry.stage === 'ready' ? entry : { relation, stage }
}
