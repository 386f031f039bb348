// Metadata: the brokers, and the topics that a client asks for and may see.
import {
  type Draft,
  Metadata,
  type MetadataRequest,
  type MetadataResponseTopic,
  ZERO_UUID,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Topic } from '../../topics/service.ts'
import { authorizedOperations, topic as topicNamed } from './access.ts'
import { clusterOperations } from './cluster.ts'
import { type Call, type Handler, handler } from './handler.ts'
import { idsOf } from './roll.ts'
import {
  absenceOf,
  catchUp,
  liveById,
  liveTopics,
  NO_ADDRESS,
  partitionsOf,
  type View,
} from './view.ts'

/** Returns an error code. */
export type AutoCreate = (call: Call<unknown>, name: string) => Promise<number>

type MetadataCall = Call<MetadataRequest>
type Refusal = Draft<MetadataResponseTopic> & { errorCode: number }
type Finding = Topic | Refusal

const FIRST_VERSION_WITH_IDS = 12
/** For one request. The client's next one creates more. */
const MAX_CREATIONS = 100
const DENIED = ErrorCode.TOPIC_AUTHORIZATION_FAILED

export function metadata(view: View, autoCreate: AutoCreate): Handler {
  return handler(Metadata, { min: 0, max: 13 }, async (call) => {
    const findings = await find(view, call, autoCreate)
    // Read once, so that every leader is among the brokers.
    const roll = view.roll()
    const topics = findings.map((found) => {
      const described =
        'errorCode' in found
          ? found
          : { name: found.name, topicId: found.id, partitions: partitionsOf(roll, found) }
      const isDenied = 'errorCode' in found && found.errorCode === DENIED
      if (!call.body.includeTopicAuthorizedOperations || isDenied || !found.name) return described
      const topicAuthorizedOperations = authorizedOperations(call, topicNamed(found.name))
      return { ...described, topicAuthorizedOperations }
    })
    const brokerIds = idsOf(roll)
    return {
      brokers: brokerIds.map((nodeId) => ({ nodeId, ...NO_ADDRESS })),
      clusterId: view.clusterId,
      controllerId: brokerIds[0],
      topics,
      clusterAuthorizedOperations: clusterOperations(call),
    }
  })
}

async function find(view: View, call: MetadataCall, autoCreate: AutoCreate): Promise<Finding[]> {
  const { topics: asked } = call.body
  const { apiVersion } = call.header
  if (asked === null || (apiVersion === 0 && asked.length === 0)) {
    await catchUp(view.topics)
    return liveTopics(view.topics).filter(({ name }) => call.may('describe', topicNamed(name)))
  }
  const ids = asked.map(({ topicId }) => topicId).filter((id) => id !== ZERO_UUID)
  const names = asked.flatMap(({ name }) => name ?? [])
  if (apiVersion < FIRST_VERSION_WITH_IDS && (ids.length > 0 || names.length < asked.length)) {
    const errorCode = ErrorCode.INVALID_REQUEST
    return asked.map(({ name, topicId }) => ({ name: name ?? '', topicId, errorCode }))
  }
  if (ids.length > 0) return findByIds(view, call, [...new Set(ids)])
  return findByNames(view, call, [...new Set(names)], autoCreate)
}

async function findByIds({ topics }: View, call: MetadataCall, ids: string[]): Promise<Finding[]> {
  if (!ids.every((id) => topics.byId(id))) await catchUp(topics)
  return ids.map((topicId) => {
    const found = liveById(topics, topicId)
    if (found && call.may('describe', topicNamed(found.name))) return found
    return { name: null, topicId, errorCode: found ? DENIED : ErrorCode.UNKNOWN_TOPIC_ID }
  })
}

async function findByNames(
  { topics }: View,
  call: MetadataCall,
  names: readonly string[],
  autoCreate: AutoCreate,
): Promise<Finding[]> {
  const isCaughtUp = names.every((name) => topics.byName(name)) || (await catchUp(topics))
  let creationsLeft = call.body.allowAutoTopicCreation ? MAX_CREATIONS : 0
  async function findOne(name: string): Promise<Finding> {
    if (!call.may('describe', topicNamed(name))) return { name, errorCode: DENIED }
    const absence = absenceOf(name, isCaughtUp)
    const isAbsent = !topics.byName(name) && absence === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    if (isAbsent && creationsLeft-- > 0) {
      const errorCode = await autoCreate(call, name)
      if (errorCode !== ErrorCode.NONE) return { name, errorCode }
    }
    return topics.byName(name) ?? { name, errorCode: absence }
  }
  const findings: Finding[] = []
  for (const name of names) findings.push(await findOne(name))
  return findings
}
