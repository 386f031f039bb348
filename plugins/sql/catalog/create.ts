// Runs CREATE: declares a relation on a topic, or starts a continuous query.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { declareRelation } from '../../../schemas/sql/declare.ts'
import { mistakeAt } from '../../../schemas/sql/mistake.ts'
import type { StatementOf } from '../../../schemas/sql/statements.ts'
import type { Token } from '../../../schemas/sql/tokens.ts'
import { registryColumns } from '../input/columns.ts'
import type { Needs } from '../needs.ts'
import { REJECTED_ROWS } from '../output/rejects.ts'
import { createQuery } from './create-query.ts'
import { partitionsOf } from './lookup.ts'
import { isUnfinished, nameTaken, reserve, titleOf } from './rules.ts'

/** It is part of a connector's name, and by default it is a topic's. */
const LEGAL_NAME = /^(?! )[^\p{Cc}\p{Cs}]{1,200}(?<!\s)$/u

export async function create(
  needs: Needs,
  statement: StatementOf<'create' | 'create-as'>,
  signal: AbortSignal,
): Promise<string> {
  const name = checkedName(statement.name)
  const before = await needs.relations.entry(name)
  try {
    if (before && !isUnfinished(before, statement.text)) throw nameTaken(before)
    if (statement.kind === 'create') await declare(needs, statement, signal)
    else await createQuery(needs, statement, signal)
    return `Created ${titleOf({ kind: statement.relationKind, name })}.`
  } catch (error) {
    const mayExist = statement.ifNotExists && error instanceof IcebridgeError
    const existing = mayExist ? await needs.relations.get(name) : undefined
    if (existing === undefined) throw error
    return `The ${titleOf(existing)} already exists.`
  }
}

function checkedName(name: Token): string {
  if (name.value.toLowerCase() === REJECTED_ROWS.name) {
    throw mistakeAt(name, `The table ${REJECTED_ROWS.name} is built in.`, 'Choose another name.')
  }
  if (LEGAL_NAME.test(name.value)) return name.value
  const hint = 'A name has 1 to 200 printable characters, and no space at an end.'
  throw mistakeAt(name, 'This name cannot be used.', hint)
}

async function declare(
  needs: Needs,
  statement: StatementOf<'create'>,
  signal: AbortSignal,
): Promise<void> {
  const { name, options } = statement
  const topic = options.topic ?? name.value
  await partitionsOf(needs, topic, options.places.topic ?? name)
  const columns = statement.columns ?? (await registryColumns(needs, topic, signal))
  const relation = declareRelation(statement, columns)
  await needs.relations.change(relation.name, (entries) => reserve(entries, relation, []))
}
