// OffsetFetch, for one group or several, and for the named partitions or all.

import { groupBy } from '../../../../schemas/group-by.ts'
import type { Draft } from '../../../../schemas/kafka/api.ts'
import { OffsetFetch } from '../../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import type {
  OffsetFetchRequest,
  OffsetFetchResponseGroup,
  OffsetFetchResponsePartitions,
} from '../../../../schemas/kafka/generated/offset-fetch.ts'
import { topic } from '../../broker/access.ts'
import { type Call, type Handler, handler } from '../../broker/handler.ts'
import { liveById } from '../../broker/view.ts'
import type { Context } from '../context.ts'
import { checkAccess, guarded } from '../guards.ts'
import { catchUp, findTopic } from './named-topics.ts'
import { oncePerGroup, type Question, type Wanted } from './questions.ts'
import { GroupOffsets, keyOf, type Offset } from './store.ts'

type Answer = Draft<OffsetFetchResponseGroup>

const FIRST_VERSION_WITH_GROUP_ERRORS = 2
const FIRST_VERSION_WITH_BATCHES = 8
const FIRST_VERSION_WITH_TOPIC_IDS = 10

export function offsetFetch(context: Context): Handler {
  return handler(OffsetFetch, { min: 1, max: 10 }, async (call) => {
    const { body, header } = call
    if (header.apiVersion >= FIRST_VERSION_WITH_BATCHES) {
      const groups: Answer[] = []
      const questions = oncePerGroup(body.groups)
      for (const question of questions) groups.push(await answer(context, call, question))
      return { groups }
    }
    const question = { ...body, memberId: null, memberEpoch: -1 }
    const { errorCode = ErrorCode.NONE, topics = [] } = await answer(context, call, question)
    if (!errorCode || header.apiVersion >= FIRST_VERSION_WITH_GROUP_ERRORS) {
      return { errorCode, topics }
    }
    const refused = (body.topics ?? []).map(({ name, partitionIndexes }) => ({
      name,
      partitions: partitionIndexes.map((partition) => noOffset(partition, errorCode)),
    }))
    return { topics: refused }
  })
}

function noOffset(partitionIndex: number, errorCode: number): OffsetFetchResponsePartitions {
  return { partitionIndex, committedOffset: -1n, committedLeaderEpoch: -1, metadata: '', errorCode }
}

async function answer(
  context: Context,
  call: Call<OffsetFetchRequest>,
  question: Question,
): Promise<Answer> {
  const { store, scope } = context
  const { groupId, memberId, memberEpoch } = question
  const refuse = (errorCode: number): Answer => ({ groupId, errorCode })
  const refusal = checkAccess(call, 'describe', groupId)
  if (refusal) return refuse(refusal)
  return guarded(scope.log, refuse, async () => {
    const group = await store.read(groupId)
    const errorCode =
      group && store.rows.kindOf(group).checkFetch(group.state, memberId, memberEpoch)
    return errorCode ? refuse(errorCode) : read(context, call, question)
  })
}

async function read(
  context: Context,
  call: Call<OffsetFetchRequest>,
  { groupId, topics: named }: Question,
): Promise<Answer> {
  const { database, topics } = context
  const offsets = new GroupOffsets(database.sql, database.dialect, groupId)
  // In this order, a transaction that commits between the two reads shows in at least one.
  const unstable = new Set(call.body.requireStable ? (await offsets.pending()).map(keyOf) : [])
  const committed = await offsets.committed()
  const byKey = new Map(committed.map((one) => [keyOf(one), one]))
  // A topic that this worker has not heard of would seem to have no offset, and be read anew.
  const topicIds = new Set(committed.map(({ topicId }) => topicId))
  const partitions = [{ partitionIndex: 0 }]
  const stored = [...topicIds].map((topicId) => ({ name: '', topicId, partitions }))
  await catchUp(topics, [...stored, ...(named ?? []).map((one) => ({ ...one, partitions }))])

  const isById = call.header.apiVersion >= FIRST_VERSION_WITH_TOPIC_IDS
  // An offset's metadata is large, so a request that repeats a partition gets it once.
  const answered = new Set<string>()
  const answers = (named ?? everything(context, call, committed)).map((wanted) => {
    const found = findTopic(topics, call, 'describe', wanted, isById)
    const isMissing = found.errorCode === ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
    const partitions = wanted.partitionIndexes.flatMap((partition) => {
      if (!found.topic) return noOffset(partition, isMissing ? ErrorCode.NONE : found.errorCode)
      const key = keyOf({ topicId: found.topic.id, partition })
      if (unstable.has(key)) return noOffset(partition, ErrorCode.UNSTABLE_OFFSET_COMMIT)
      const none = noOffset(partition, ErrorCode.NONE)
      const one = byKey.get(key)
      if (!one) return none
      if (answered.has(key)) return []
      answered.add(key)
      const { offset: committedOffset, leaderEpoch: committedLeaderEpoch, metadata } = one
      return { ...none, committedOffset, committedLeaderEpoch, metadata }
    })
    return { name: wanted.name, ...(isById && { topicId: wanted.topicId ?? '' }), partitions }
  })
  return { groupId, topics: answers }
}

/** The partitions that have offsets, without the topics that the client may not know of. */
function everything({ topics }: Context, call: Call<unknown>, committed: Offset[]): Wanted[] {
  return [...groupBy(committed, ({ topicId }) => topicId)].flatMap(([topicId, offsets]) => {
    const partitionIndexes = offsets.map(({ partition }) => partition)
    const name = liveById(topics, topicId)?.name
    return name && call.may('describe', topic(name)) ? { name, topicId, partitionIndexes } : []
  })
}
