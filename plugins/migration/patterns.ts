// Picks topics by pattern.
import { runInNewContext } from 'node:vm'
import { IcebridgeError, messageOf } from '../../schemas/errors.ts'

export const MAX_TOPICS = 10_000
/** A pattern that backtracks without end must not stop the worker that runs it. */
const MATCH_TIMEOUT_MS = 2000

export interface Listed {
  readonly name: string
  readonly internal: boolean
}

export function wholeNamePattern(value: string): RegExp {
  try {
    // Compiled alone first, so that a stray bracket cannot reach out of the group.
    return new RegExp(`^(?:${new RegExp(value).source})$`)
  } catch (error) {
    throw new Error(`must be a regular expression (${messageOf(error)})`)
  }
}

/** No topic's name has a `*`, a `?` or a `/`. */
export function isPattern(argument: string): boolean {
  return /[*?]|^\/.+\/$/.test(argument)
}

/** A command's argument is `/REGEX/`, or has the wildcards `*` and `?`, beside which a dot is a dot. */
function patternOf(argument: string): RegExp {
  const regex = /^\/(.+)\/$/.exec(argument)?.[1]
  if (regex === undefined && !/^[\w.*?-]+$/.test(argument)) {
    const message = `${argument} may have only the wildcards * and ?. Write a regular expression between slashes.`
    throw new IcebridgeError('invalid', message)
  }
  try {
    return wholeNamePattern(
      regex ?? argument.replaceAll('.', '\\.').replaceAll('?', '.').replace(/\*+/g, '.*'),
    )
  } catch (cause) {
    throw new IcebridgeError('invalid', `${argument} ${messageOf(cause)}.`, { cause })
  }
}

/** Each topic once, in the order of the arguments. A name stands for itself, whatever it is. */
export function expand(given: readonly string[], topics: readonly Listed[]): string[] {
  const names = given.flatMap((argument) => {
    if (!isPattern(argument)) return [argument]
    const matches = matching(patternOf(argument), topics).map(({ name }) => name)
    if (matches.length > 0) return matches.sort()
    const message = `No topic matches ${argument}. A pattern is for the whole name, and skips names that begin with _.`
    throw new IcebridgeError('missing', message)
  })
  return [...new Set(names)]
}

/** Kafka, Schema Registry and their kin begin the names of their own topics with `_`. */
export function matching<T extends Listed>(pattern: RegExp, topics: readonly T[]): T[] {
  const candidates = topics.filter(({ name, internal }) => !internal && !name.startsWith('_'))
  const matches = withinTimeout(() => candidates.filter(({ name }) => pattern.test(name)))
  if (matches.length <= MAX_TOPICS) return matches
  const message = `The pattern matches more than ${MAX_TOPICS} topics. Narrow it.`
  throw new IcebridgeError('invalid', message)
}

function withinTimeout<T>(match: () => T): T {
  try {
    return runInNewContext('match()', { match }, { timeout: MATCH_TIMEOUT_MS })
  } catch (cause) {
    throw new IcebridgeError('invalid', 'The pattern takes too long. Simplify it.', { cause })
  }
}
