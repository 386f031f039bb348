// A mistake in a user's SQL: where it is, and what to do about it.
import { IcebridgeError } from '../errors.ts'

/** Both count from 1. */
export interface Place {
  readonly line: number
  readonly column: number
}

export class SqlMistake extends IcebridgeError {
  readonly line: number
  readonly column: number
  readonly hint: string

  constructor(place: Place, message: string, hint: string) {
    super('invalid', message)
    this.line = place.line
    this.column = place.column
    this.hint = hint
  }
}

/** Without a place, the mistake is at the start of the text. */
export function mistakeAt(place: Place | undefined, message: string, hint: string): SqlMistake {
  return new SqlMistake(place ?? { line: 1, column: 1 }, message, hint)
}
