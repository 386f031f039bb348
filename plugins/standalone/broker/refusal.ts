// An error code with its explanation, as many of Kafka's answers carry them.
import { ErrorCode, type ErrorName } from '../../../schemas/kafka/error-codes.ts'
import type { Failure } from '../../../schemas/kafka/failure.ts'

export const DONE = bare(ErrorCode.NONE)

export function refusal(name: ErrorName, errorMessage: string | null = null): Failure {
  return { errorCode: ErrorCode[name], errorMessage }
}

export function bare(errorCode: number): Failure {
  return { errorCode, errorMessage: null }
}

export function isRefusal(value: object): value is Failure {
  return 'errorCode' in value
}
