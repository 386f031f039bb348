// What is wrong with a heartbeat, whatever the state of its group.

import type { Failure } from '../../../../schemas/kafka/failure.ts'
import type { ConsumerGroupHeartbeatRequest } from '../../../../schemas/kafka/generated/consumer-group-heartbeat.ts'
import { refusal } from '../../broker/refusal.ts'
import { ASSIGNORS, isAssignor } from './assignors.ts'
import { AWAY, JOINING } from './state.ts'

function isBlank(text: string | null): boolean {
  return text?.trim() === ''
}

function flawIn(request: ConsumerGroupHeartbeatRequest, version: number): string | undefined {
  const { memberEpoch, instanceId } = request
  const mayBeNameless = version === 0 && (memberEpoch === JOINING || memberEpoch === AWAY)
  if (isBlank(request.memberId) && !mayBeNameless) return 'The member id is empty.'
  if (isBlank(request.groupId)) return 'The group id is empty.'
  if (isBlank(instanceId)) return 'The instance id is empty.'
  if (isBlank(request.rackId)) return 'The rack id is empty.'
  if (memberEpoch < AWAY) return `The member epoch is below ${AWAY}.`
  if (memberEpoch === AWAY && instanceId === null) return 'Only a static member may leave for now.'
  if (memberEpoch !== JOINING) return undefined
  if (request.rebalanceTimeoutMs === -1) return 'A joining member must give its rebalance timeout.'
  if (request.topicPartitions?.length !== 0) return 'A joining member must report no partitions.'
  if (request.subscribedTopicNames === null && request.subscribedTopicRegex === null) {
    return 'A joining member must give its topics, or a regular expression.'
  }
  return undefined
}

export function validate(
  request: ConsumerGroupHeartbeatRequest,
  version: number,
): Failure | undefined {
  const flaw = flawIn(request, version)
  if (flaw) return refusal('INVALID_REQUEST', flaw)
  if (request.serverAssignor === null || isAssignor(request.serverAssignor)) return undefined
  const choices = Object.keys(ASSIGNORS).join(' or ')
  return refusal('UNSUPPORTED_ASSIGNOR', `Set group.remote.assignor to ${choices}.`)
}
