// What an admin client is told when the gateway's part of a change fails.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Failure } from '../../../schemas/kafka/failure.ts'
import type { Topic, Topics } from '../../topics/service.ts'

/** Word for word what Kafka says of a topic's partitions, whether or not it exists. */
export const DENIED: Failure = {
  errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED,
  errorMessage: null,
}

/** Throws unless the topic will keep its route for long enough to be changed. */
export function assertSteady(topics: Topics, topic: Topic): void {
  if (!topics.isCurrent()) {
    throw new IcebridgeError('unavailable', 'The gateway cannot reach its database. Try again.')
  }
  if (topic.phase === 'cutover' || topic.phase === 'rollback') {
    const problem = `The topic ${topic.name} cannot be changed during its ${topic.phase}`
    throw new IcebridgeError('conflict', `${problem}. Try again when that is over.`)
  }
}
