// Words what can go wrong with a topic's transactions, and keeps its alarms.
import { IcebridgeError, isKind, messageOf } from '../../schemas/errors.ts'
import { ErrorCode, errorName } from '../../schemas/kafka/error-codes.ts'
import type { Topic, Topics } from '../topics/service.ts'
import { markerTopicOf } from './names.ts'

export const BLOCKED = 'transactions-blocked'
export const LOST = 'markers-lost'
export const STALLED = 'markers-stalled'

const DENIALS: readonly number[] = [
  ErrorCode.TOPIC_AUTHORIZATION_FAILED,
  ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
  ErrorCode.CLUSTER_AUTHORIZATION_FAILED,
]
const REFUSED_TOPIC: readonly number[] = [
  ErrorCode.POLICY_VIOLATION,
  ErrorCode.INVALID_CONFIG,
  ErrorCode.INVALID_REPLICATION_FACTOR,
  ErrorCode.INVALID_PARTITIONS,
]
const RIGHTS =
  "The worker's principal needs Write on the transactional ids; Create, Alter, Delete, Read and " +
  'Write on topics with the prefix __icebridge_markers_; and Write on the classic topics that share a ' +
  'transaction with diskless ones. See docs/transactions.md.'

export function isDenial(errorCode: number): boolean {
  return DENIALS.includes(errorCode)
}

/** `invalid` if an operator has to act, and otherwise `unavailable`. */
export function refusal(action: string, errorCode: number, detail?: string | null): IcebridgeError {
  const refused = `Kafka would not ${action} (${errorName(errorCode)}).`
  if (isDenial(errorCode)) return new IcebridgeError('invalid', `${refused} ${RIGHTS}`)
  const kind = REFUSED_TOPIC.includes(errorCode) ? 'invalid' : 'unavailable'
  return new IcebridgeError(kind, detail ? `${refused} ${detail}` : refused)
}

export function markersLost(topic: Pick<Topic, 'id'>, evidence: string): IcebridgeError {
  return new IcebridgeError(
    'corrupt',
    `The marker topic ${markerTopicOf(topic)} ${evidence}, so the outcome of a transaction may ` +
      'be lost. Open transactions stay undecided, and new ones wait. See docs/transactions.md.',
  )
}

export function alarmFor(error: unknown): string {
  if (isKind(error, 'invalid')) return BLOCKED
  return isKind(error, 'corrupt') ? LOST : STALLED
}

/** A refusal is certain at once. Anything else may be an election, or a broker's late metadata. */
export function isAlarming(error: unknown, lastedMs: number): boolean {
  return isKind(error, 'invalid') || lastedMs >= (isKind(error, 'corrupt') ? 3000 : 10_000)
}

export function alarmText(error: unknown): string {
  if (alarmFor(error) !== STALLED) return messageOf(error)
  return (
    'Commits and aborts are not reaching the log, so read_committed consumers and the table ' +
    `wait. They go on when this is cured: ${messageOf(error)}`
  )
}

/** An alarm that cannot be stored must not fail a transaction. It is raised again next time. */
export async function setAlarm(
  topics: Topics,
  topicId: string,
  name: string,
  message: string | undefined,
): Promise<void> {
  await topics.alarm(topicId, name, message).catch(() => undefined)
}
