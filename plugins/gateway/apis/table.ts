// Every API that the gateway speaks, and the ApiVersions answer that follows from them.
import { IcebridgeError } from '../../../schemas/errors.ts'
import {
  APIS,
  type Api,
  ApiVersions,
  type ApiVersionsResponseApiVersion,
  decodeRequest,
  decodeRequestHeader,
  encodeResponse,
  Produce,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { evict } from '../exit.ts'
import type { Answer, Gateway, Handler } from '../handler.ts'
import type { Session } from '../session.ts'
import { namesMember } from '../witness/members.ts'
import { addPartitionsToTxn } from './add-partitions.ts'
import { describeCluster, describeTopicPartitions, findCoordinator, metadata } from './addresses.ts'
import { alterConfigs, incrementalAlterConfigs } from './alter-configs.ts'
import { createTopics } from './create-topics.ts'
import { describeConfigs } from './describe-configs.ts'
import { fetch } from './fetch.ts'
import { deleteRecords, listOffsets, offsetForLeaderEpoch } from './offsets.ts'
import { produce } from './produce.ts'
import { offsetCommit, txnOffsetCommit } from './replayed-epochs.ts'
import { relayBareToken, saslAuthenticate, saslHandshake } from './sasl.ts'
import { shareAcknowledge, shareFetch } from './share-groups.ts'
import { createPartitions, deleteTopics } from './topic-changes.ts'
import { describeProducers, describeTransactions, endTxn, writeTxnMarkers } from './transactions.ts'

const apiVersions: Handler = {
  api: ApiVersions,
  versions: { min: 0, max: 4 },
  async handle(frame, session) {
    const { header, body } = decodeRequest(ApiVersions, frame)
    session.softwareName = body.clientSoftwareName
    const response = await session.ask(ApiVersions, header, body)
    const isRefusal = response.errorCode === ErrorCode.UNSUPPORTED_VERSION
    return encodeResponse(ApiVersions, isRefusal ? { ...header, apiVersion: 0 } : header, {
      ...response,
      apiKeys: commonVersions(response.apiKeys),
    })
  },
}

const BEFORE_LOGIN: readonly Handler[] = [apiVersions, saslHandshake, saslAuthenticate]

export const OWN_HANDLERS: readonly Handler[] = [
  ...BEFORE_LOGIN,
  produce,
  fetch,
  listOffsets,
  offsetForLeaderEpoch,
  deleteRecords,
  offsetCommit,
  txnOffsetCommit,
  metadata,
  findCoordinator,
  describeCluster,
  describeTopicPartitions,
  createTopics,
  createPartitions,
  deleteTopics,
  describeConfigs,
  alterConfigs,
  incrementalAlterConfigs,
  addPartitionsToTxn,
  endTxn,
  writeTxnMarkers,
  describeProducers,
  describeTransactions,
  shareFetch,
  shareAcknowledge,
]

function relay(api: Api): Handler {
  const versions = { min: api.minVersion, max: api.maxVersion }
  const isOfMember = namesMember(api)
  return {
    api,
    versions,
    handle(frame, session, { observer }) {
      if (isOfMember) observer.members.note(api, frame)
      return session.relay(frame)
    },
  }
}

const HANDLERS = new Map([...APIS.map(relay), ...OWN_HANDLERS].map((one) => [one.api.key, one]))

export function commonVersions(
  offered: readonly ApiVersionsResponseApiVersion[],
): ApiVersionsResponseApiVersion[] {
  return offered.flatMap((theirs) => {
    const ours = HANDLERS.get(theirs.apiKey)?.versions
    if (ours === undefined) return []
    // librdkafka before 2.11.1 compresses only if Produce 0 is offered, though it never sends it.
    const minVersion = Math.max(theirs.minVersion, theirs.apiKey === Produce.key ? 0 : ours.min)
    const maxVersion = Math.min(theirs.maxVersion, ours.max)
    return minVersion <= maxVersion ? [{ ...theirs, minVersion, maxVersion }] : []
  })
}

export function isProduce(frame: Buffer): boolean {
  return frame.length >= 2 && frame.readInt16BE(0) === Produce.key
}

export async function dispatch(frame: Buffer, session: Session, gateway: Gateway): Promise<Answer> {
  if (session.login.expectsBareToken) return relayBareToken(frame, session)
  const { apiKey, apiVersion, correlationId } = decodeRequestHeader(frame)
  const found = HANDLERS.get(apiKey)
  if (found === undefined) throw new IcebridgeError('invalid', `API key ${apiKey} is unknown.`)
  if (!session.login.isComplete && !BEFORE_LOGIN.includes(found)) {
    throw new IcebridgeError('invalid', `${found.api.name} came before a SASL login.`)
  }
  const { min, max } = found.versions
  if (apiVersion >= min && apiVersion <= max) {
    const eviction = gateway.directory.isExit(session) ? evict(frame) : undefined
    return eviction ?? found.handle(frame, session, gateway)
  }
  if (found !== apiVersions) {
    const problem = `${found.api.name} version ${apiVersion} is not supported`
    throw new IcebridgeError('invalid', `${problem}: use ${min} to ${max}.`)
  }
  return encodeResponse(
    ApiVersions,
    { apiVersion: 0, correlationId },
    {
      errorCode: ErrorCode.UNSUPPORTED_VERSION,
      apiKeys: [{ apiKey, minVersion: min, maxVersion: max }],
    },
  )
}
