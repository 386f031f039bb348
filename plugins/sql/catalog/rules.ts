// Decides what may be created and dropped, given everything that exists.
import { isDeepStrictEqual } from 'node:util'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { nameText } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { Entries, Entry } from './relations.ts'

const MAX_RELATIONS = 1000

export function titleOf({ kind, name }: Pick<Relation, 'kind' | 'name'>): string {
  return `${kind} ${nameText(name)}`
}

export function dropText({ kind, name }: Pick<Relation, 'kind' | 'name'>): string {
  return `DROP ${kind.toUpperCase()} ${nameText(name)}`
}

/** Whether running this statement finishes what an earlier run of it began. */
export function isUnfinished({ relation, stage }: Entry, text: string): boolean {
  return stage === 'creating' && relation.text === text
}

export function nameTaken({ relation, stage }: Entry): IcebridgeError {
  const drop = dropText(relation)
  const problem = {
    ready: `already exists. Choose another name, or ${drop} first`,
    creating: `is half made by a different statement. Repeat that one, or ${drop}`,
    dropping: `is half dropped. Repeat ${drop}`,
  }[stage]
  return new IcebridgeError('conflict', `The ${titleOf(relation)} ${problem}.`)
}

/** The entry that holds the name for this statement. `inputs` are as its query was compiled. */
export function reserve(entries: Entries, relation: Relation, inputs: readonly Relation[]): Entry {
  const existing = entries.get(relation.name)
  if (existing !== undefined) {
    if (isUnfinished(existing, relation.text)) return existing
    throw nameTaken(existing)
  }
  if (entries.size >= MAX_RELATIONS) {
    throw new IcebridgeError('invalid', `There are ${MAX_RELATIONS} relations. Drop one first.`)
  }
  for (const input of inputs) {
    if (isDeepStrictEqual(entries.get(input.name), { relation: input, stage: 'ready' })) continue
    const message = `The ${titleOf(input)} was dropped or replaced meanwhile. Try again.`
    throw new IcebridgeError('conflict', message)
  }
  if (relation.query === undefined) return { relation, stage: 'ready' }
  for (const { relation: other } of entries.values()) {
    if (other.topic !== relation.topic) continue
    const message = `The topic ${relation.topic} belongs to the ${titleOf(other)}. Name another with WITH ('topic'='…').`
    throw new IcebridgeError('conflict', message)
  }
  return { relation, stage: 'creating' }
}

/** Refuses while a query reads the relation, or, for a purge, anything is declared on its topic. */
export function checkUnused(entries: Entries, relation: Relation, purges: boolean): void {
  const users = [...entries.values()]
    .map((entry) => entry.relation)
    .filter(({ name }) => name !== relation.name)
    .filter(
      ({ query, topic }) =>
        query?.inputs.includes(relation.name) || (purges && topic === relation.topic),
    )
  if (users.length === 0) return
  const message = `The ${titleOf(relation)} is read by the ${users.map(titleOf).join(' and the ')}. First ${users.map(dropText).join('; ')}.`
  throw new IcebridgeError('conflict', message)
}
