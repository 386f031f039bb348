// Finds the topics that a member's regular expression names, without stalling the worker.
import { setImmediate } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { RE2JS } from 're2js'
import { IcebridgeError, messageOf } from '../../../../schemas/errors.ts'

const MAX_PATTERN_CHARACTERS = 2000
/** Matching takes time in proportion to the name's length and to this. */
const MAX_PROGRAM_STEPS = 3000
const MAX_PATTERNS_KEPT = 256
const MAX_BUSY_MS = 5

export class UnusablePattern extends IcebridgeError {
  constructor(reason: string) {
    super('invalid', `The subscription's regular expression ${reason}.`)
  }
}

/** Whether each topic name matches, or why the expression is refused. */
type Verdicts = ReadonlyMap<string, boolean> | UnusablePattern

/** Kafka's dialect is RE2, which never backtracks. */
async function compile(pattern: string): Promise<RE2JS | UnusablePattern> {
  const { RE2JS } = await import('re2js')
  try {
    const program = RE2JS.compile(pattern)
    if (program.programSize() <= MAX_PROGRAM_STEPS) return program
    return new UnusablePattern('is too complex: use smaller counts of repetition')
  } catch (error) {
    return new UnusablePattern(`is not valid RE2: ${messageOf(error)}`)
  }
}

async function judge(
  pattern: string,
  names: readonly string[],
  known?: Verdicts,
): Promise<Verdicts> {
  if (known instanceof UnusablePattern) return known
  if (known && names.every((name) => known.has(name))) return known
  const program = await compile(pattern)
  if (program instanceof UnusablePattern) return program
  const verdicts = new Map<string, boolean>()
  let restedAt = performance.now()
  for (const name of names) {
    verdicts.set(name, known?.get(name) ?? program.matcher(name).matches())
    if (performance.now() - restedAt < MAX_BUSY_MS) continue
    await setImmediate()
    restedAt = performance.now()
  }
  return verdicts
}

/** Remembers its verdicts, so that a heartbeat matches only topics that are new. */
export class Patterns {
  readonly #verdicts = new LRUCache<string, Promise<Verdicts>>({ max: MAX_PATTERNS_KEPT })

  /** The names that match as a whole. Throws `UnusablePattern`. */
  async matching(pattern: string, names: readonly string[]): Promise<string[]> {
    if (pattern.length > MAX_PATTERN_CHARACTERS) {
      throw new UnusablePattern(
        `is longer than ${MAX_PATTERN_CHARACTERS} characters: subscribe by name`,
      )
    }
    // Members that share an expression take turns, and so share the work.
    const earlier = this.#verdicts.get(pattern) ?? Promise.resolve(undefined)
    const judged = earlier.then((known) => judge(pattern, names, known))
    this.#verdicts.set(pattern, judged)
    const verdicts = await judged
    if (verdicts instanceof UnusablePattern) throw verdicts
    return names.filter((name) => verdicts.get(name))
  }
}
