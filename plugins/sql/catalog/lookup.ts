// Finds what a statement names, or says what it may have meant.
import { mistakeAt, type Place, type SqlMistake } from '../../../schemas/sql/mistake.ts'
import { nameText } from '../../../schemas/sql/quoting.ts'
import { suggest } from '../../../schemas/sql/suggest.ts'
import type { Token } from '../../../schemas/sql/tokens.ts'
import type { Needs } from '../needs.ts'

export async function noSuchRelation(needs: Needs, name: Token): Promise<SqlMistake> {
  const known = [...(await needs.relations.entries()).keys()]
  const hint = known.length > 0 ? suggest(name.value, known) : 'Nothing has been created yet.'
  return mistakeAt(name, `There is no stream, changelog or table ${nameText(name.value)}.`, hint)
}

export async function partitionsOf(needs: Needs, topic: string, place: Place): Promise<number> {
  const count = (await needs.records.partitionCounts([topic])).get(topic)
  if (count !== undefined) return count
  const hint = "Create it first, or name another with WITH ('topic'='…'). SHOW TOPICS lists them."
  throw mistakeAt(place, `There is no topic ${topic}.`, hint)
}
