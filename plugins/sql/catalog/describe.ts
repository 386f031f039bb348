// Runs DESCRIBE.
import { mistakeAt } from '../../../schemas/sql/mistake.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { StatementOf } from '../../../schemas/sql/statements.ts'
import { typeText } from '../../../schemas/sql/type-text.ts'
import type { Needs } from '../needs.ts'
import { REJECTED_ROWS } from '../output/rejects.ts'
import { type Result, tableOf } from '../results.ts'
import { noSuchRelation } from './lookup.ts'
import { titleOf } from './rules.ts'
import { listQueries } from './status.ts'

export async function describe(
  needs: Needs,
  { name, isQuery }: StatementOf<'describe'>,
  signal: AbortSignal,
): Promise<Result> {
  const isBuiltIn = name.value === REJECTED_ROWS.name
  const relation = isBuiltIn ? REJECTED_ROWS : (await needs.relations.entry(name.value))?.relation
  if (relation === undefined) throw await noSuchRelation(needs, name)
  if (!isQuery) return columnsOf(relation)

  const [details] = await listQueries(needs, signal, relation.name)
  if (details === undefined) {
    throw mistakeAt(name, `No query writes the ${titleOf(relation)}.`, 'SHOW QUERIES lists them.')
  }
  const rows = Object.entries({ ...details, inputs: details.inputs.join(', ') }).map(
    ([property, value]) => ({ property, value: value?.toString() }),
  )
  return tableOf({ property: 'VARCHAR', value: 'VARCHAR' }, rows)
}

function columnsOf({ columns, primaryKey, timestamp }: Relation): Result {
  const rows = columns.map(({ name, type }) => {
    const roles = [primaryKey.includes(name) && 'primary key', name === timestamp && 'event time']
    return { name, type: typeText(type), role: roles.filter(Boolean).join(', ') }
  })
  return tableOf({ name: 'VARCHAR', type: 'VARCHAR', role: 'VARCHAR' }, rows)
}
