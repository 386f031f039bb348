// Asks Kafka and the workers for everything that blocks a detach.
import { pause } from '../../runtime/waiting.ts'
import { isKind } from '../../schemas/errors.ts'
import { groupBy } from '../../schemas/group-by.ts'
import { Denial, groupsAt, replicasAt } from '../classic/service.ts'
import {
  bypassingGroup,
  lackedRight,
  some,
  topicBlockers,
  unservedGroup,
  workerBlockers,
} from './findings.ts'
import { aclsOf, leftoversOf } from './kafka-cluster.ts'
import { COORDINATORS_TOPICS } from './kafka-coordinators.ts'
import { isServed, membersAt, offsetsAt } from './kafka-groups.ts'
import { nextProducerIdAt } from './kafka-producers.ts'
import { fromEveryBroker, type Needs } from './needs.ts'
import type { Finding, Report } from './report.ts'

/** A member sends a heartbeat every 3 or 5 seconds, unless it is told otherwise. */
const LISTENING_ROUNDS = 12
const ROUND_MS = 500

export async function survey(needs: Needs, signal: AbortSignal): Promise<Report> {
  const found = await Promise.all([
    standingBlockers(needs),
    unlessDenied(bypassBlockers(needs, signal)),
    tryOut(fromEveryBroker(needs, (kafka, brokerId) => offsetsAt(kafka, brokerId, false))),
    tryOut(fromEveryBroker(needs, nextProducerIdAt)),
  ])
  const blockers = [...new Map(found.flat().map((one) => [one.message, one])).values()]
  return { blockers, not_imported: await leftoversOf(needs.classic) }
}

/** Those that are quick to find, and are looked for again just before the import. */
export async function standingBlockers(needs: Needs): Promise<Finding[]> {
  const checks = [topicsInTheWay, hiddenTopics, unservedGroups, unfitWorkers]
  return (await Promise.all(checks.map((look) => unlessDenied(look(needs))))).flat()
}

function unlessDenied(looking: Promise<Finding[]>): Promise<Finding[]> {
  return looking.catch((error: unknown) => {
    if (error instanceof Denial) return [lackedRight(error.right)]
    throw error
  })
}

/** Finds a lacking right before anything is held. The import itself waits for a busy coordinator. */
async function tryOut(reading: Promise<unknown>): Promise<Finding[]> {
  try {
    return await unlessDenied(reading.then(() => []))
  } catch (error) {
    if (isKind(error, 'unavailable')) return []
    throw error
  }
}

async function topicsInTheWay({ classic, topics }: Needs): Promise<Finding[]> {
  const described = await classic.describeTopics()
  await topics.refresh()
  const leaderless = described
    .filter(({ name }) => COORDINATORS_TOPICS.includes(name))
    .filter(({ partitions }) => partitions.some(({ leader }) => leader < 0))
    .map(({ name }) => ({
      code: 'offline',
      message: `A partition of ${name} has no leader, so what it holds cannot be imported.`,
      remedy: 'Bring its brokers back.',
    }))
  const names = described.map(({ name }) => name)
  return [...topicBlockers(names, topics.all()), ...leaderless]
}

/** Metadata leaves out, without a word, the topics that the worker may not describe. */
async function hiddenTopics(needs: Needs): Promise<Finding[]> {
  const replicas = await fromEveryBroker(needs, (kafka, id) => replicasAt(kafka, id, null))
  const onDisk = new Set(replicas.map(({ topic }) => topic))
  for (const { name } of await needs.classic.describeTopics()) onDisk.delete(name)
  const hidden = [...onDisk].filter((name) => topicBlockers([name], []).length > 0)
  return hidden.length > 0 ? [lackedRight(`Describe on the topics ${some(hidden)}`)] : []
}

async function unservedGroups(needs: Needs): Promise<Finding[]> {
  const groups = await fromEveryBroker(needs, groupsAt)
  return groups.filter((one) => !isServed(one)).map((one) => unservedGroup(one.groupId, one.type))
}

async function unfitWorkers({ store, cluster, classic, upstream }: Needs): Promise<Finding[]> {
  const stated = await store.acknowledgements()
  const gateways = (await cluster.members()).filter(({ roles }) => roles.includes('gateway'))
  const prospects = gateways.flatMap(({ id }) => {
    const prospect = stated.get(id)?.prospect
    return prospect ? [[id, prospect] as const] : []
  })
  const checksAcls = (await aclsOf(classic)) !== undefined
  return workerBlockers(new Map(prospects), { needsLogin: upstream.needsLogin, checksAcls })
}

async function bypassBlockers(needs: Needs, signal: AbortSignal): Promise<Finding[]> {
  let unheard = await fromEveryBroker(needs, membersAt)
  for (let round = 0; round < LISTENING_ROUNDS && unheard.length > 0; round++) {
    if (round > 0) await pause(ROUND_MS, signal)
    const memberIds = unheard.map(({ memberId }) => memberId)
    const question = { name: '', topicId: '', partitions: 0, memberIds }
    const { testimonies } = await needs.witness.ask(question, signal)
    const heard = new Set(testimonies.flatMap((testimony) => testimony.memberIds))
    const present = new Set((await fromEveryBroker(needs, membersAt)).map((one) => one.memberId))
    unheard = unheard.filter(({ memberId }) => present.has(memberId) && !heard.has(memberId))
  }
  return [...groupBy(unheard, ({ groupId }) => groupId)].map(([groupId, members]) =>
    bypassingGroup(
      groupId,
      members.map(({ client }) => client),
    ),
  )
}
