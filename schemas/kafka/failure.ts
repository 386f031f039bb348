// What an admin client is told when a change fails.
import { type ErrorKind, IcebridgeError } from '../errors.ts'
import { ErrorCode } from './error-codes.ts'

export interface Failure {
  readonly errorCode: number
  readonly errorMessage: string | null
}

const CODES: Record<ErrorKind, number> = {
  invalid: ErrorCode.INVALID_CONFIG,
  missing: ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  conflict: ErrorCode.POLICY_VIOLATION,
  fenced: ErrorCode.REQUEST_TIMED_OUT,
  unavailable: ErrorCode.REQUEST_TIMED_OUT,
  corrupt: ErrorCode.UNKNOWN_SERVER_ERROR,
}

/** Any other error is a bug, and is thrown on. */
export function failureOf(error: unknown): Failure {
  if (!(error instanceof IcebridgeError)) throw error
  return { errorCode: CODES[error.kind], errorMessage: error.message }
}
