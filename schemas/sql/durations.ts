// Reads a length of time, such as 5 MINUTES.
import type { Cursor } from './cursor.ts'
import { mistakeAt } from './mistake.ts'
import { suggest } from './suggest.ts'

const DAY_MS = 86_400_000
const MAX_DAYS = 3660
const UNITS = [
  { ms: 1, words: ['milliseconds', 'millisecond', 'ms'] },
  { ms: 1000, words: ['seconds', 'second', 'sec', 's'] },
  { ms: 60_000, words: ['minutes', 'minute', 'min', 'm'] },
  { ms: 3_600_000, words: ['hours', 'hour', 'h'] },
  { ms: DAY_MS, words: ['days', 'day', 'd'] },
]

/** Also takes the standard's INTERVAL '5' MINUTE. */
export function readDurationMs(cursor: Cursor): number {
  const hint = 'Write a whole number and a unit, like 30 SECONDS.'
  cursor.take('interval')
  const count = cursor.next('a whole number', hint, (token) => /^\d+$/.test(token.value))
  const word = cursor.next('a unit of time', hint, (token) => token.kind === 'word')
  const unit = UNITS.find(({ words }) => words.includes(word.value))
  if (unit === undefined) {
    const known = UNITS.flatMap(({ words }) => words.slice(0, 1)).map((name) => name.toUpperCase())
    throw mistakeAt(word, `There is no unit ${word.text}.`, suggest(word.value, known))
  }
  const ms = Number(count.value) * unit.ms
  if (ms <= MAX_DAYS * DAY_MS) return ms
  throw mistakeAt(count, 'This length of time is too long.', `Use at most ${MAX_DAYS} days.`)
}
