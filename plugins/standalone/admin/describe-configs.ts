// DescribeConfigs and ListConfigResources.
import {
  DescribeConfigs,
  type DescribeConfigsRequestDescribeConfigsResource,
  ListConfigResources,
} from '../../../schemas/kafka/codec.ts'
import { ConfigResource } from '../../../schemas/kafka/configs.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Failure } from '../../../schemas/kafka/failure.ts'
import type { ConfigEntry } from '../../topics/service.ts'
import { CLUSTER, group, type Rights, topic as topicNamed } from '../broker/access.ts'
import { type Handler, handler } from '../broker/handler.ts'
import { DONE, refusal } from '../broker/refusal.ts'
import { liveTopics } from '../broker/view.ts'
import type { Admin } from './context.ts'
import { defaultEntries, groupEntries, topicEntries, workerEntries } from './entries.ts'
import { readTopicDefaults } from './import.ts'
import { CLUSTER_DENIED, DENIED, illegalName, NO_TOPIC } from './rules.ts'

type Asked = DescribeConfigsRequestDescribeConfigsResource
export type Named = Pick<Asked, 'resourceType' | 'resourceName'>

const TYPES: readonly number[] = Object.values(ConfigResource)
/** Each answer is some hundred times as large as its question. */
const MAX_RESOURCES = 10_000
const TOO_MANY = refusal('INVALID_REQUEST', `Describe up to ${MAX_RESOURCES} resources at a time.`)

/** Why the client cannot have this resource, whether or not it exists. */
export function barred(
  rights: Rights,
  operation: 'describe-configs' | 'alter-configs',
  { resourceType, resourceName }: Named,
): Failure | undefined {
  if (!TYPES.includes(resourceType)) {
    return refusal('INVALID_REQUEST', `Resource type ${resourceType} is unknown.`)
  }
  if (resourceType === ConfigResource.TOPIC) {
    return rights.may(operation, topicNamed(resourceName)) ? undefined : DENIED
  }
  if (resourceType !== ConfigResource.GROUP) {
    return rights.may(operation, CLUSTER) ? undefined : CLUSTER_DENIED
  }
  if (rights.may(operation, group(resourceName))) return undefined
  return refusal('GROUP_AUTHORIZATION_FAILED', 'Authorization failed.')
}

export function describeConfigs(admin: Admin): Handler {
  return handler(DescribeConfigs, { min: 1, max: 4 }, async (call) => {
    const { resources, includeSynonyms, includeDocumentation } = call.body
    await admin.topics.refresh()
    const results: (Named & Failure & { configs?: ConfigEntry[] })[] = []
    for (const asked of resources) {
      const { resourceType, resourceName } = asked
      const keys = asked.configurationKeys ?? []
      const refused =
        resources.length > MAX_RESOURCES ? TOO_MANY : barred(call, 'describe-configs', asked)
      const found = refused ?? (await entriesOf(admin, asked))
      if (!Array.isArray(found)) {
        results.push({ resourceType, resourceName, ...found })
        continue
      }
      const configs = found
        .filter(({ name }) => keys.length === 0 || keys.includes(name))
        .map((entry) => ({
          ...entry,
          synonyms: includeSynonyms ? entry.synonyms : [],
          documentation: includeDocumentation ? entry.documentation : null,
        }))
      results.push({ resourceType, resourceName, ...DONE, configs })
    }
    return { results }
  })
}

async function entriesOf(admin: Admin, asked: Asked): Promise<ConfigEntry[] | Failure> {
  const { topics, config, database } = admin
  const { resourceType, resourceName: name } = asked
  if (resourceType === ConfigResource.TOPIC) {
    const topic = topics.byName(name)
    if (topic === undefined) return illegalName(name) ?? NO_TOPIC
    return topicEntries(topic, topics.declared(), asked.configurationKeys ?? [])
  }
  if (resourceType === ConfigResource.BROKER) {
    if (!/^\d*$/.test(name)) return refusal('INVALID_REQUEST', 'A broker id is a whole number.')
    const defaults = defaultEntries(await readTopicDefaults(database.sql), name !== '')
    return name === '' ? defaults : [...defaults, ...workerEntries(config)]
  }
  if (name === '') return refusal('INVALID_REQUEST', 'The resource needs a name.')
  return resourceType === ConfigResource.GROUP ? groupEntries(config) : []
}

/** Kafka lists only the groups and client metrics that have settings of their own: here, none. */
export function listConfigResources(admin: Admin): Handler {
  return handler(ListConfigResources, { min: 0, max: 1 }, async (call) => {
    if (!call.may('describe-configs', CLUSTER)) return { errorCode: CLUSTER_DENIED.errorCode }
    const asked = call.body.resourceTypes
    if (!asked.every((type) => TYPES.includes(type))) {
      return { errorCode: ErrorCode.UNSUPPORTED_VERSION }
    }
    // Version 0 asks for client metrics.
    if (call.header.apiVersion === 0) return {}
    await admin.topics.refresh()
    const brokers = (await admin.brokerIds()).map(String)
    const names: [number, string[]][] = [
      [ConfigResource.BROKER_LOGGER, brokers],
      [ConfigResource.BROKER, brokers],
      [ConfigResource.TOPIC, liveTopics(admin.topics).map(({ name }) => name)],
    ]
    const configResources = names
      .filter(([type]) => asked.length === 0 || asked.includes(type))
      .flatMap(([resourceType, all]) => all.map((resourceName) => ({ resourceType, resourceName })))
    return { configResources }
  })
}
