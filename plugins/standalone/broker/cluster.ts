// DescribeCluster and FindCoordinator.
import {
  DescribeCluster,
  type Draft,
  FindCoordinator,
  type FindCoordinatorRequest,
  type FindCoordinatorResponseCoordinator,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { authorizedOperations, CLUSTER, group, transactionalId } from './access.ts'
import { type Call, type Handler, handler } from './handler.ts'
import { idsOf, leadersOf, type Roll } from './roll.ts'
import { NO_ADDRESS, type View } from './view.ts'

const BROKER_ENDPOINT = 1
const CONTROLLER_ENDPOINT = 2
/** By `keyType`. */
const COORDINATED = [
  { resourceOf: group, denial: ErrorCode.GROUP_AUTHORIZATION_FAILED },
  { resourceOf: transactionalId, denial: ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED },
]

export function clusterOperations(
  call: Call<{ readonly includeClusterAuthorizedOperations: boolean }>,
): number | undefined {
  if (!call.body.includeClusterAuthorizedOperations) return undefined
  return call.may('describe', CLUSTER) ? authorizedOperations(call, CLUSTER) : 0
}

export function describeCluster(view: View): Handler {
  return handler(DescribeCluster, { min: 0, max: 2 }, async (call) => {
    const { endpointType } = call.body
    if (endpointType !== BROKER_ENDPOINT) {
      const { MISMATCHED_ENDPOINT_TYPE, UNSUPPORTED_ENDPOINT_TYPE } = ErrorCode
      const isKnown = endpointType === CONTROLLER_ENDPOINT
      return {
        errorCode: isKnown ? MISMATCHED_ENDPOINT_TYPE : UNSUPPORTED_ENDPOINT_TYPE,
        errorMessage: 'This cluster has brokers only. Connect with bootstrap.servers.',
      }
    }
    const brokerIds = idsOf(view.roll())
    return {
      endpointType,
      clusterId: view.clusterId,
      controllerId: brokerIds[0],
      brokers: brokerIds.map((brokerId) => ({ brokerId, ...NO_ADDRESS })),
      clusterAuthorizedOperations: clusterOperations(call),
    }
  })
}

/** Every broker answers for every key, so the choice only spreads the load. */
export function findCoordinator(view: View): Handler {
  return handler(FindCoordinator, { min: 0, max: 6 }, async (call) => {
    const { key, coordinatorKeys } = call.body
    if (call.header.apiVersion < 4) return coordinatorOf(view.roll(), call, key)
    return { coordinators: coordinatorKeys.map((one) => coordinatorOf(view.roll(), call, one)) }
  })
}

function coordinatorOf(
  roll: Roll,
  call: Call<FindCoordinatorRequest>,
  key: string,
): Draft<FindCoordinatorResponseCoordinator> {
  const nobody = { key, nodeId: -1, ...NO_ADDRESS }
  const kind = COORDINATED[call.body.keyType]
  if (kind === undefined) {
    const errorMessage = 'Only consumer groups and transactions have coordinators here.'
    return { ...nobody, errorCode: ErrorCode.INVALID_REQUEST, errorMessage }
  }
  if (!call.may('describe', kind.resourceOf(key))) return { ...nobody, errorCode: kind.denial }
  return { ...nobody, nodeId: leadersOf(roll, key)(0) }
}
