// An error code with its explanation, as both of the protocol's APIs carry them.
import { ErrorCode, type ErrorName } from '../../../../schemas/kafka/error-codes.ts'

export interface Refusal {
  readonly errorCode: number
  readonly errorMessage: string | null
}

export function refusal(name: ErrorName, errorMessage: string | null = null): Refusal {
  return { errorCode: ErrorCode[name], errorMessage }
}

export function bare(errorCode: number): Refusal {
  return { errorCode, errorMessage: null }
}

export function isRefusal(value: object): value is Refusal {
  return 'errorCode' in value
}
