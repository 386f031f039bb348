// Runs DROP, in steps that may each be repeated.
import { mistakeAt } from '../../../schemas/sql/mistake.ts'
import { nameText } from '../../../schemas/sql/quoting.ts'
import type { StatementOf } from '../../../schemas/sql/statements.ts'
import type { Needs } from '../needs.ts'
import { purgeOutput } from '../output/topics.ts'
import { forgetQuery } from '../runner/checkpoints.ts'
import { connectorOf, QUERY_ALARM } from './connector-names.ts'
import { noSuchRelation } from './lookup.ts'
import type { Entries, Entry } from './relations.ts'
import { checkUnused, dropText, titleOf } from './rules.ts'

type Drop = StatementOf<'drop'>

export async function drop(needs: Needs, statement: Drop, signal: AbortSignal): Promise<string> {
  const name = statement.name.value
  let found: Entry | undefined
  await needs.relations.change(name, (entries) => {
    found = entries.get(name)
    return found && begin(entries, found, statement)
  })
  if (found === undefined) {
    if (statement.ifExists) return `There is no ${statement.relationKind} ${nameText(name)}.`
    throw await noSuchRelation(needs, statement.name)
  }
  const { query, topic } = found.relation
  const dropped = `Dropped ${titleOf(found.relation)}`
  if (query === undefined) return `${dropped}.`

  const { id, outputTopicId, table } = query
  await forgetQuery(needs, id)
  await needs.connectors.remove(connectorOf(name))
  let outcome = `${dropped}.`
  if (outputTopicId !== '') {
    await needs.topics.alarm(outputTopicId, QUERY_ALARM, undefined)
    if (!statement.purge) outcome = `${dropped}. The topic ${topic} and the table ${table} stay.`
    else if (await purgeOutput(needs, outputTopicId, signal)) {
      outcome = `${dropped}, with the topic ${topic} and the table ${table}.`
    } else
      outcome = `${dropped}, with the topic ${topic}. The catalog still has the table ${table}.`
  }
  await needs.relations.change(name, (entries) => {
    const entry = entries.get(name)
    return entry?.relation.query?.id === id ? undefined : entry
  })
  return outcome
}

/** A mere declaration goes at once. */
function begin(entries: Entries, { relation }: Entry, statement: Drop): Entry | undefined {
  const { name, relationKind, purge } = statement
  if (relation.kind !== relationKind) {
    const message = `${nameText(relation.name)} is a ${relation.kind}, not a ${relationKind}.`
    throw mistakeAt(name, message, `Use ${dropText(relation)}.`)
  }
  if (purge && relation.query === undefined) {
    const message = `PURGE deletes only what a query wrote, and no query made the topic ${relation.topic}.`
    throw mistakeAt(name, message, 'Leave PURGE out.')
  }
  checkUnused(entries, relation, purge)
  return relation.query && { relation, stage: 'dropping' }
}
