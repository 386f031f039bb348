// How offsets go: by OffsetDelete, with their topic, or when their retention ends.
import { sql } from 'kysely'
import type { Draft, ResponseOf } from '../../../../schemas/kafka/api.ts'
import { OffsetDelete } from '../../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../../schemas/kafka/error-codes.ts'
import { type Handler, handler } from '../../broker/handler.ts'
import { CONSUMER_PROTOCOL } from '../classic/kind.ts'
import type { Context } from '../context.ts'
import { checkNamedAccess, guarded } from '../guards.ts'
import type { Tables } from '../tables.ts'
import { catchUp, checkPartition, findTopic } from './named-topics.ts'
import { GroupOffsets, keyOf, type Place } from './store.ts'

type Answer = Draft<ResponseOf<typeof OffsetDelete>>

export function offsetDelete({ database, topics, store, scope }: Context): Handler {
  const refuse = (errorCode: number): Answer => ({ errorCode })
  return handler(OffsetDelete, { min: 0, max: 0 }, async (call) => {
    const { groupId, topics: wanted } = call.body
    const refusal = checkNamedAccess(call, 'delete', groupId)
    if (refusal) return refuse(refusal)
    return guarded(scope.log, refuse, async () => {
      await catchUp(topics, wanted)
      return store.change(groupId, async (group, _, transaction) => {
        if (!group) return { answer: refuse(ErrorCode.GROUP_ID_NOT_FOUND) }
        const kind = store.rows.kindOf(group)
        const { isEmpty, protocolType } = kind.summary(group.state)
        if (!isEmpty && protocolType !== CONSUMER_PROTOCOL) {
          return { answer: refuse(ErrorCode.NON_EMPTY_GROUP) }
        }
        const subscribed = kind.subscribedTopics(group.state)
        const places: Place[] = []
        const answers = wanted.map(({ name, partitions }) => {
          const found = findTopic(topics, call, 'read', { name })
          const isUsed = subscribed?.has(name) ?? true
          const inUse = isUsed ? ErrorCode.GROUP_SUBSCRIBED_TO_TOPIC : ErrorCode.NONE
          const outcomes = partitions.map(({ partitionIndex: partition }) => {
            const errorCode = checkPartition(found, partition) || inUse
            if (!errorCode && found.topic) places.push({ topicId: found.topic.id, partition })
            return { partitionIndex: partition, errorCode }
          })
          return { name, partitions: outcomes }
        })
        await new GroupOffsets(transaction, database.dialect, groupId).remove(places)
        return { answer: { topics: answers } }
      })
    })
  })
}

/** Offsets are kept by topic id, so those of a deleted topic are out of sight even before this. */
export async function applyRetention(context: Context, signal: AbortSignal): Promise<void> {
  const { database, topics, store, config } = context
  const tables = database.sql.withTables<Tables>()
  const used = await tables.selectFrom('standalone_offsets').select('topic_id').distinct().execute()
  for (const { topic_id: id } of used.filter((row) => topics.byId(row.topic_id)?.deleted)) {
    await tables.deleteFrom('standalone_offsets').where('topic_id', '=', id).execute()
  }

  const nowMs = await store.liveness.nowMs(database.sql)
  const cutoffMs = nowMs - config['offsets.retention.minutes'] * 60_000
  const oldest = sql<bigint>`(select min(committed_ms) from standalone_offsets as kept
    where kept.group_id = standalone_groups.group_id)`
  const candidates = await tables
    .selectFrom('standalone_groups')
    .select('group_id')
    .where(sql<boolean>`${oldest} <= ${BigInt(cutoffMs)}
      or (${oldest} is null and empty_since_ms is not null)`)
    .execute()
  for (const { group_id: groupId } of candidates) {
    if (!signal.aborted) await expireOffsets(context, groupId, cutoffMs)
  }
}

/** Removes the group too, once it has neither members nor offsets. */
export function expireOffsets(context: Context, groupId: string, cutoffMs: number): Promise<void> {
  const { database, topics, store } = context
  return store.change(groupId, async (group, moment, transaction) => {
    if (!group) return { answer: undefined }
    const kind = store.rows.kindOf(group)
    const subscribed = kind.subscribedTopics(group.state)
    const { empty_since_ms: emptySinceMs } = await transaction
      .withTables<Tables>()
      .selectFrom('standalone_groups')
      .select('empty_since_ms')
      .where('group_id', '=', groupId)
      .executeTakeFirstOrThrow()
    const offsets = new GroupOffsets(transaction, database.dialect, groupId)
    const pending = new Set((await offsets.pending()).map(keyOf))
    const committed = await offsets.committed()
    const expired = committed.filter((one) => {
      const name = topics.byId(one.topicId)?.name
      const isUsed =
        name === undefined || (subscribed?.has(name) ?? true) || pending.has(keyOf(one))
      return !isUsed && Math.max(one.committedMs, Number(emptySinceMs ?? 0)) <= cutoffMs
    })
    await offsets.remove(expired)
    const isIdle = emptySinceMs !== null && kind.dueMs(group.state, moment) === undefined
    const isUnused = isIdle && pending.size === 0 && expired.length === committed.length
    return { group: isUnused ? null : group, answer: undefined }
  })
}
