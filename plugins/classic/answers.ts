// Turns Kafka's error codes into errors, and its denials into the right that is lacking.
import { IcebridgeError } from '../../schemas/errors.ts'
import { ErrorCode, errorName } from '../../schemas/kafka/error-codes.ts'

const DENIALS: readonly number[] = [
  ErrorCode.CLUSTER_AUTHORIZATION_FAILED,
  ErrorCode.GROUP_AUTHORIZATION_FAILED,
  ErrorCode.TOPIC_AUTHORIZATION_FAILED,
  ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
]
/** How many groups or transactional ids one request names. */
const BATCH_SIZE = 200

export class Denial extends IcebridgeError {
  readonly right: string

  constructor(right: string) {
    super('conflict', `The worker's principal lacks ${right}. Grant it with kafka-acls.sh.`)
    this.right = right
  }
}

export function check(errorCode: number, action: string, right: string): void {
  if (DENIALS.includes(errorCode)) throw new Denial(right)
  refuseOn(errorCode, action)
}

/** Any error is `unavailable`, a denial too. */
export function refuseOn(errorCode: number, action: string): void {
  if (errorCode === ErrorCode.NONE) return
  throw new IcebridgeError('unavailable', `Kafka would not ${action} (${errorName(errorCode)}).`)
}

export function batchesOf<T>(items: readonly T[]): T[][] {
  return Array.from({ length: Math.ceil(items.length / BATCH_SIZE) }, (_, index) =>
    items.slice(index * BATCH_SIZE, (index + 1) * BATCH_SIZE),
  )
}
