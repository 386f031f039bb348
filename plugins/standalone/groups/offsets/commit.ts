// OffsetCommit and TxnOffsetCommit: checked against the group under its lock, and durable at once.
import type { Transaction } from '../../../../runtime/services.ts'
import type { Draft, RequestOf, ResponseOf } from '../../../../schemas/kafka/api.ts'
import { OffsetCommit, TxnOffsetCommit } from '../../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import { transactionalId } from '../../broker/access.ts'
import { type Call, type Handler, handler } from '../../broker/handler.ts'
import { classicGroup } from '../classic/kind.ts'
import { EMPTY } from '../classic/state.ts'
import type { Context } from '../context.ts'
import { checkAccess, guarded } from '../guards.ts'
import type { Committer } from '../kind.ts'
import { catchUp, checkPartition, findTopic } from './named-topics.ts'
import { GroupOffsets, type Offset } from './store.ts'

export interface ProducerRef {
  readonly transactionalId: string
  readonly producerId: bigint
  readonly producerEpoch: number
}

/** What the transaction coordinator does for a commit. Both return Kafka's error code. */
export interface Enrolment {
  enrolGroup(call: Call<unknown>, ref: ProducerRef, groupId: string, isV2: boolean): Promise<number>
  /** Keeps the producer's transaction from ending before this SQL transaction has. */
  holdOpen(transaction: Transaction, ref: ProducerRef, groupId: string): Promise<number>
}

type Commit = Call<RequestOf<typeof OffsetCommit> | RequestOf<typeof TxnOffsetCommit>>
type Answer = Draft<ResponseOf<typeof OffsetCommit>>

const FIRST_VERSION_WITH_TOPIC_IDS = 10
const FIRST_VERSION_THAT_ENROLS = 5

export function offsetCommit(context: Context): Handler {
  const { database, store } = context
  return handler(OffsetCommit, { min: 2, max: 10 }, (call) => {
    const { groupId, memberId, generationIdOrMemberEpoch } = call.body
    const committer = committerOf(call, generationIdOrMemberEpoch, false)
    return answer(context, call, ErrorCode.NONE, (offsets) =>
      database.transaction(async (transaction) => {
        const errorCode = await admit(context, transaction, groupId, committer)
        if (errorCode) return errorCode
        await new GroupOffsets(transaction, database.dialect, groupId).commit(offsets)
        if (committer.generation >= 0) store.heard(groupId, memberId)
        return ErrorCode.NONE
      }),
    )
  })
}

export function txnOffsetCommit(context: Context, coordinator: Enrolment): Handler {
  const { database } = context
  return handler(TxnOffsetCommit, { min: 0, max: 5 }, (call) => {
    const { body, header } = call
    const { groupId, producerId, producerEpoch } = body
    const ref = { transactionalId: body.transactionalId, producerId, producerEpoch }
    const committer = committerOf(call, body.generationId, true)
    const mayWrite = call.may('write', transactionalId(ref.transactionalId))
    const refusal = mayWrite ? ErrorCode.NONE : ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED
    const stage = async (transaction: Transaction, offsets: Offset[]): Promise<number> => {
      const errorCode =
        (await coordinator.holdOpen(transaction, ref, groupId)) ||
        (await admit(context, transaction, groupId, committer))
      if (errorCode === ErrorCode.STALE_MEMBER_EPOCH) return ErrorCode.ILLEGAL_GENERATION
      if (errorCode) return errorCode
      await new GroupOffsets(transaction, database.dialect, groupId).stage(producerId, offsets)
      return ErrorCode.NONE
    }
    return answer(context, call, refusal, async (offsets) => {
      const isV2 = header.apiVersion >= FIRST_VERSION_THAT_ENROLS
      const errorCode = await coordinator.enrolGroup(call, ref, groupId, isV2)
      return errorCode || database.transaction((transaction) => stage(transaction, offsets))
    })
  })
}

function committerOf(call: Commit, generation: number, isTransactional: boolean): Committer {
  const { memberId, groupInstanceId: instanceId } = call.body
  return { memberId, instanceId, generation, isTransactional, apiVersion: call.header.apiVersion }
}

/** Commits share the group's lock, so they run side by side, but never across a rebalance. */
async function admit(
  { store }: Context,
  transaction: Transaction,
  groupId: string,
  committer: Committer,
): Promise<number> {
  const { rows, liveness } = store
  let group = await rows.read(transaction, groupId, 'share')
  if (!group && committer.generation >= 0) {
    // From version 9 Kafka says GROUP_ID_NOT_FOUND, on which a classic consumer does not rejoin.
    return committer.apiVersion >= 9 ? ErrorCode.UNKNOWN_MEMBER_ID : ErrorCode.ILLEGAL_GENERATION
  }
  group ??= await rows.lock(transaction, groupId)
  if (group) return rows.kindOf(group).checkCommit(group.state, committer)
  const moment = await liveness.moment(transaction, groupId)
  await rows.write(transaction, groupId, classicGroup(EMPTY), moment)
  return ErrorCode.NONE
}

/** Gives `save` the offsets that are in order, and its error code to each of them. */
async function answer(
  { topics, config, scope }: Context,
  call: Commit,
  refusal: number,
  save: (offsets: Offset[]) => Promise<number>,
): Promise<Answer> {
  const { body, header } = call
  const respond = (codeAt: (topicIndex: number, index: number) => number): Answer => ({
    topics: body.topics.map(({ partitions, unknownTags: _, ...named }, topicIndex) => ({
      ...named,
      partitions: partitions.map(({ partitionIndex }, index) => ({
        partitionIndex,
        errorCode: codeAt(topicIndex, index),
      })),
    })),
  })
  const refuse = (errorCode: number): Answer => respond(() => errorCode)
  const errorCode = refusal || checkAccess(call, 'read', body.groupId)
  if (errorCode) return refuse(errorCode)

  return guarded(scope.log, refuse, async () => {
    await catchUp(topics, body.topics)
    const isById = header.apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS
    const offsets: Offset[] = []
    const codes = body.topics.map((named) => {
      const found = findTopic(topics, call, 'read', named, isById)
      return named.partitions.map(({ partitionIndex: partition, ...given }) => {
        const metadata = given.committedMetadata ?? ''
        const errorCode = checkPartition(found, partition)
        if (errorCode || !found.topic) return errorCode
        if (metadata.length > config['offset.metadata.max.bytes']) {
          return ErrorCode.OFFSET_METADATA_TOO_LARGE
        }
        const { committedOffset: offset, committedLeaderEpoch: leaderEpoch } = given
        offsets.push({ topicId: found.topic.id, partition, offset, leaderEpoch, metadata })
        return ErrorCode.NONE
      })
    })
    // As in Kafka, the group's refusal comes before that of the metadata.
    const reachesGroup =
      offsets.length > 0 || codes.flat().includes(ErrorCode.OFFSET_METADATA_TOO_LARGE)
    const saved = reachesGroup ? await save(offsets) : ErrorCode.NONE
    return respond((topicIndex, index) => {
      const own = codes[topicIndex]?.[index] ?? ErrorCode.NONE
      return own === ErrorCode.OFFSET_METADATA_TOO_LARGE ? saved || own : own || saved
    })
  })
}
