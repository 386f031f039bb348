// Words the hint for a name or a keyword that is not known.
import { nearest } from '../nearest.ts'

const MAX_COMPARED_CHARACTERS = 64
const MAX_LISTED = 12

export function oneOf(choices: readonly string[]): string {
  if (choices.length < 2) return choices.join('')
  return `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`
}

/** Names the nearest, and lists the others if they are few. */
export function suggest(given: string, known: readonly string[]): string {
  const folded = known.map((name) => name.toLowerCase())
  const found = nearest(given.slice(0, MAX_COMPARED_CHARACTERS).toLowerCase(), folded)
  if (found === undefined) return 'There is nothing to choose from yet.'
  const question = `Did you mean ${known[folded.indexOf(found)]}?`
  const isListed = known.length > 1 && known.length <= MAX_LISTED
  return isListed ? `${question} It can be ${oneOf(known)}.` : question
}
