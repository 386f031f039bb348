// Words a transaction coordinator's errors as a partition's leader would in a Produce response.
import { ErrorCode, errorName } from './error-codes.ts'

export interface ProduceRefusal {
  readonly errorCode: number
  readonly errorMessage?: string
}

/** Older producers would not retry a coordinator's errors in a Produce response. */
export function produceRefusal(errorCode: number, isV2: boolean): ProduceRefusal {
  if (errorCode === ErrorCode.PRODUCER_FENCED) {
    return { errorCode: ErrorCode.INVALID_PRODUCER_EPOCH }
  }
  if (errorCode === ErrorCode.INVALID_TXN_STATE) {
    return { errorCode, errorMessage: 'Partition was not added to the transaction' }
  }
  if (errorCode === ErrorCode.CONCURRENT_TRANSACTIONS && !isV2) {
    return tryAgain(`The transaction is ending (${errorName(errorCode)}).`)
  }
  return { errorCode }
}

export function tryAgain(errorMessage: string): ProduceRefusal {
  return { errorCode: ErrorCode.NOT_ENOUGH_REPLICAS, errorMessage }
}
