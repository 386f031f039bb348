// Judges what blocks a detach, and what it has to leave behind.
import type { Topic } from '../topics/service.ts'
import { topicIdIn } from '../transactions/service.ts'
import type { Finding } from './report.ts'
import type { Prospect } from './store.ts'

const KAFKAS_OWN = [
  '__consumer_offsets',
  '__transaction_state',
  '__share_group_state',
  '__cluster_metadata',
]
const REGISTRY_TOPIC = '_schemas'
const MAX_NAMED = 10

export function some(names: readonly string[]): string {
  const shown = names.toSorted().slice(0, MAX_NAMED).join(', ')
  return names.length > MAX_NAMED ? `${shown} and ${names.length - MAX_NAMED} more` : shown
}

export function topicBlockers(inKafka: readonly string[], topics: readonly Topic[]): Finding[] {
  const live = new Map(topics.filter(({ deleted }) => !deleted).map((one) => [one.name, one]))
  return [...new Set([...inKafka, ...live.keys()])]
    .filter((name) => !KAFKAS_OWN.includes(name) && topicIdIn(name) === undefined)
    .sort()
    .flatMap((name) => topicBlocker(name, live.get(name)) ?? [])
}

function topicBlocker(name: string, topic: Topic | undefined): Finding | undefined {
  if (topic === undefined && name === REGISTRY_TOPIC) {
    return {
      code: 'registry',
      message: `A Schema Registry keeps its schemas in ${name}, which is still in Kafka.`,
      remedy: `Point the registry at the gateway, then migrate and finalize ${name}. Or move its schemas elsewhere, and delete the topic.`,
    }
  }
  if (topic?.phase !== 'diskless') {
    return {
      code: 'not-diskless',
      message: `${name} is in the phase ${topic?.phase ?? 'classic'}.`,
      remedy: `Run "icebridge migrate ${name}" and then "icebridge finalize ${name}", or delete the topic.`,
    }
  }
  if (topic.marks?.wayBack === undefined) return undefined
  return {
    code: 'not-finalized',
    message: `${name} is not finalized.`,
    remedy: `Run "icebridge finalize ${name}".`,
  }
}

export function lackedRight(right: string): Finding {
  return {
    code: 'rights',
    message: `The worker's principal lacks ${right}.`,
    remedy: 'Grant it with kafka-acls.sh.',
  }
}

export function unservedGroup(groupId: string, type: string): Finding {
  return {
    code: 'group-type',
    message: `${groupId} is a ${type} group, which only Kafka can coordinate.`,
    remedy: 'Move its application to a consumer group, and delete this one.',
  }
}

export function bypassingGroup(groupId: string, clients: readonly string[]): Finding {
  return {
    code: 'bypass',
    message: `No gateway has heard these members of the group ${groupId}: ${some(clients)}.`,
    remedy: 'Point them at the gateway, or stop them and wait until Kafka drops them.',
  }
}

/** A detach must not open what Kafka guarded, nor lock out the clients that Kafka let in. */
export function workerBlockers(
  prospects: ReadonlyMap<string, Prospect>,
  kafka: Pick<Prospect, 'needsLogin' | 'checksAcls'>,
): Finding[] {
  const remedy = 'Change its settings as docs/detach.md says, and restart it.'
  return [...prospects].flatMap(([workerId, prospect]) => {
    const problem = problemWith(prospect, kafka)
    const message = `Without Kafka, worker ${workerId} ${problem}`
    return problem === undefined ? [] : [{ code: 'settings', message, remedy }]
  })
}

function problemWith(worker: Prospect, kafka: Prospect): string | undefined {
  if (worker.refusal !== undefined) return `would not start: ${worker.refusal}`
  if (kafka.needsLogin && !worker.needsLogin) return 'would have no users, and let anybody in.'
  if (!kafka.needsLogin && worker.needsLogin) return 'would demand logins that clients lack.'
  if (kafka.checksAcls && !worker.checksAcls) return "would not enforce Kafka's ACLs."
  return undefined
}
