// DeleteTopics and CreatePartitions.
import { ZERO_UUID } from '../../../schemas/kafka/api.ts'
import {
  CreatePartitions,
  type CreatePartitionsRequestCreatePartitionsTopic,
  DeleteTopics,
} from '../../../schemas/kafka/codec.ts'
import { type Failure, failureOf } from '../../../schemas/kafka/failure.ts'
import type { Topic } from '../../topics/service.ts'
import { CLUSTER, type Rights, topic as topicNamed } from '../broker/access.ts'
import { type Handler, handler } from '../broker/handler.ts'
import { DONE, refusal } from '../broker/refusal.ts'
import { liveTopics } from '../broker/view.ts'
import { type Admin, untilKnown } from './context.ts'
import {
  DENIED,
  distinct,
  illegalReplicas,
  MAX_PARTITIONS,
  NO_TOPIC,
  noRoom,
  REPEATED,
} from './rules.ts'

type Growth = CreatePartitionsRequestCreatePartitionsTopic

interface Ref {
  readonly name: string | null
  readonly topicId: string
}

const UNCLEAR = refusal('INVALID_REQUEST', "Give either the topic's name or its id.")

function isUnclear({ name, topicId }: Ref): boolean {
  return (name === null) === (topicId === ZERO_UUID)
}

export function deleteTopics(admin: Admin): Handler {
  return handler(DeleteTopics, { min: 1, max: 6 }, async (call) => {
    const { body, header } = call
    const refs = [...body.topicNames.map((name) => ({ name, topicId: ZERO_UUID })), ...body.topics]
    if (!admin.config['delete.topic.enable']) {
      const code = header.apiVersion < 3 ? 'INVALID_REQUEST' : 'TOPIC_DELETION_DISABLED'
      const refused = refusal(code, 'Topics cannot be deleted while delete.topic.enable is false.')
      return { responses: refs.map((ref) => ({ ...ref, ...refused })) }
    }
    if (refs.length > MAX_PARTITIONS) {
      const refused = refusal('POLICY_VIOLATION', `A request may delete ${MAX_PARTITIONS} topics.`)
      return { responses: refs.map((ref) => ({ ...ref, ...refused })) }
    }
    const deleted: Topic[] = []
    const remove = async (ref: Ref): Promise<Partial<Ref> & Failure> => {
      const found = findDoomed(admin, call, ref)
      if (!('id' in found)) return found
      await admin.topics.delete(found.id)
      deleted.push(found)
      return { name: found.name, topicId: found.id, ...DONE }
    }
    const responses = refs.filter(isUnclear).map((ref) => ({ ...ref, ...UNCLEAR }))
    const clear = refs.filter((ref) => !isUnclear(ref))
    for (const [ref, isRepeated] of distinct(clear, ({ name, topicId }) => `${topicId} ${name}`)) {
      const outcome = isRepeated ? REPEATED : await admin.inTurn(() => remove(ref)).catch(failureOf)
      responses.push({ ...ref, ...outcome })
    }
    await untilKnown(admin, deleted)
    return { responses }
  })
}

/** A client that may not describe a topic learns neither its name nor whether it exists. */
function findDoomed({ topics }: Admin, rights: Rights, ref: Ref): Topic | (Partial<Ref> & Failure) {
  const found = ref.name === null ? topics.byId(ref.topicId) : topics.byName(ref.name)
  const name = ref.name ?? (found?.deleted ? undefined : found?.name)
  if (name === undefined) return refusal('UNKNOWN_TOPIC_ID', 'No topic has this id.')
  const may = (operation: 'describe' | 'delete'): boolean =>
    rights.may('delete', CLUSTER) || rights.may(operation, topicNamed(name))
  if (!may('describe')) return DENIED
  if (found === undefined) return NO_TOPIC
  return may('delete') ? found : { name, ...DENIED }
}

export function createPartitions(admin: Admin): Handler {
  const { topics, offsets } = admin
  return handler(CreatePartitions, { min: 0, max: 3 }, async (call) => {
    const grown: Topic[] = []
    const grow = async (growth: Growth): Promise<Failure> => {
      const topic = topics.byName(growth.name)
      if (topic === undefined) return NO_TOPIC
      const { count } = growth
      const refused =
        illegalGrowth(growth, topic.partitions) ??
        noRoom(count - topic.partitions, liveTopics(admin.topics), admin.config['max.partitions'])
      if (refused || call.body.validateOnly) return refused ?? DONE
      grown.push(
        await topics.grow(topic.id, count, (sql) => offsets.addPartitions(sql, topic.id, count)),
      )
      return DONE
    }
    const results: ({ name: string } & Failure)[] = []
    for (const [growth, isRepeated] of distinct(call.body.topics, ({ name }) => name)) {
      let outcome = isRepeated ? REPEATED : DENIED
      if (!isRepeated && call.may('alter', topicNamed(growth.name))) {
        outcome = await admin.inTurn(() => grow(growth)).catch(failureOf)
      }
      results.push({ name: growth.name, ...outcome })
    }
    await untilKnown(admin, grown)
    return { results }
  })
}

function illegalGrowth({ count, assignments }: Growth, partitions: number): Failure | undefined {
  if (count <= partitions) {
    const message = `The topic has ${partitions} partitions, so ${count} would not be an increase.`
    return refusal('INVALID_PARTITIONS', message)
  }
  if (count > MAX_PARTITIONS) {
    return refusal('POLICY_VIOLATION', `A topic may have ${MAX_PARTITIONS} partitions at the most.`)
  }
  if (assignments === null) return undefined
  if (assignments.length === count - partitions) return illegalReplicas(assignments)
  const message = `${count - partitions} new partitions need as many assignments, or none.`
  return refusal('INVALID_REPLICA_ASSIGNMENT', message)
}
