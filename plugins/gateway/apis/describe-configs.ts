// DescribeConfigs: shows Icebridge's topic settings beside Kafka's, and hides the fence.
import { DescribeConfigs } from '../../../schemas/kafka/codec.ts'
import { ConfigResource, ConfigSource } from '../../../schemas/kafka/configs.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { type ConfigEntry, ownEntries, REPLAY_SETTINGS, type Topic } from '../../topics/service.ts'
import { shellHandler } from '../handler.ts'
import { FENCE_KEY, hasFence } from '../shells.ts'

/** Kafka's entry without the fence or a rollback's value. It must have been asked for synonyms. */
function unfenced(
  entry: ConfigEntry,
  topic: Pick<Topic, 'settings'> & Partial<Topic>,
): ConfigEntry {
  const { name, value } = entry
  const isOurs =
    name === FENCE_KEY
      ? hasFence({ [name]: value ?? '' })
      : topic.phase === 'rollback' && value === REPLAY_SETTINGS[name]
  if (!isOurs) return entry
  const own = topic.settings[name]
  const synonyms = [
    ...(own === undefined ? [] : [{ name, value: own, source: ConfigSource.TOPIC }]),
    ...entry.synonyms.filter(({ source }) => source !== ConfigSource.TOPIC),
  ]
  const [inForce = { value: null, source: ConfigSource.DEFAULT }] = synonyms
  // A broker may state a time in other units than the topic does.
  const inherited = name === FENCE_KEY ? undefined : topic.defaults?.[name]
  return {
    ...entry,
    value: own ?? inherited ?? inForce.value,
    configSource: inForce.source,
    synonyms,
  }
}

export const describeConfigs = shellHandler(DescribeConfigs, { min: 1, max: 4 }, async (call) => {
  const { body } = call
  const { topics } = call.gateway
  const asked = body.resources.filter(({ resourceType }) => resourceType === ConfigResource.TOPIC)
  const keysByName = new Map(asked.map((one) => [one.resourceName, one.configurationKeys ?? []]))
  const response = await call.forward({ ...body, includeSynonyms: true })
  const refs = response.results
    .filter(({ errorCode }) => errorCode !== ErrorCode.TOPIC_AUTHORIZATION_FAILED)
    .filter(({ resourceType }) => resourceType === ConfigResource.TOPIC)
    .map(({ resourceName }) => ({ name: resourceName }))
  await call.settle(refs, 'reads', 'checked by Kafka')

  for (const result of response.results) {
    const isTopic =
      result.resourceType === ConfigResource.TOPIC && result.errorCode === ErrorCode.NONE
    const topic = isTopic ? topics.byName(result.resourceName) : undefined
    const keys = keysByName.get(result.resourceName) ?? []
    if (topic !== undefined) {
      result.configs = [
        ...result.configs.map((entry) => unfenced(entry, topic)),
        ...ownEntries(topics.declared(), topic.settings, topic.reads === 'log', body, keys),
      ]
    } else if (isTopic && keys.length > 0) {
      result.configs.push(...ownEntries({}, {}, false, body, keys))
    }
    if (!body.includeSynonyms) for (const entry of result.configs) entry.synonyms = []
  }
  return response
})
