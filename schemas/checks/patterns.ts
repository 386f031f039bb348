// Compiles a check's pattern with RE2, whose time grows only in line with the text.
import { createRequire } from 'node:module'
import type * as Re2 from 're2js'
import { messageOf } from '../errors.ts'

const MAX_PATTERN_LENGTH = 1000
/** Matching takes time in proportion to the text's length and to this. */
const MAX_PROGRAM_STEPS = 3000

/** Returns whether a text matches as a whole. Errors complete "The setting X …". */
export function compilePattern(pattern: string): (text: string) => boolean {
  if (pattern.length > MAX_PATTERN_LENGTH) {
    throw new Error(`has a pattern of over ${MAX_PATTERN_LENGTH} characters. Shorten it`)
  }
  const program = programOf(pattern)
  if (program.programSize() > MAX_PROGRAM_STEPS) {
    throw new Error(`has /${pattern}/, which is too complex. Use smaller counts of repetition`)
  }
  return (text) => program.testExact(text)
}

function programOf(pattern: string): Re2.RE2JS {
  // Loaded here, so that a worker whose topics have no pattern never pays for it.
  const { RE2JS }: typeof Re2 = createRequire(import.meta.url)('re2js')
  try {
    return RE2JS.compile(pattern)
  } catch (cause) {
    throw new Error(`has /${pattern}/, which is not valid RE2: ${messageOf(cause)}`, { cause })
  }
}
