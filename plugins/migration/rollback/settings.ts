// Puts a rollback's settings on a shell, and takes them off. They come and go in one change with
// its value of `max.message.bytes`, so that a broker that shows the value has them all. Only a
// rollback that is given up fences first.

import { IcebridgeError } from '../../../schemas/errors.ts'
import { DescribeConfigs, IncrementalAlterConfigs } from '../../../schemas/kafka/codec.ts'
import { ConfigResource } from '../../../schemas/kafka/configs.ts'
import { errorName } from '../../../schemas/kafka/error-codes.ts'
import type { Classic } from '../../classic/service.ts'
import type { TopicConfigs, UpstreamTopic } from '../../gateway/service.ts'
import { partitionsByLeader } from '../../mirror/service.ts'
import {
  FENCE_BYTES,
  kafkaSetting,
  REPLAY_BYTES,
  REPLAY_SETTINGS,
  type Topic,
} from '../../topics/service.ts'
import { SIZE_LIMIT } from '../fence.ts'

const SET = 0

export function hasReplaySettings(configs: TopicConfigs): boolean {
  return configs.settings[SIZE_LIMIT] === String(REPLAY_BYTES)
}

/** Kafka's versions differ in the keys that they know. */
function replaySettingsOf(topic: Topic): [key: string, value: string][] {
  return Object.entries(REPLAY_SETTINGS).filter(
    ([key]) => key === SIZE_LIMIT || kafkaSetting(topic, key) !== undefined,
  )
}

/** Why Kafka would not take them, as a policy of its own may not. It changes nothing. */
export async function checkReplaySettings(
  classic: Classic,
  topic: Topic,
): Promise<string | undefined> {
  const configs = replaySettingsOf(topic).map(([name, value]) => ({
    name,
    value,
    configOperation: SET,
  }))
  const resources = [{ resourceType: ConfigResource.TOPIC, resourceName: topic.name, configs }]
  const { responses } = await classic.call(IncrementalAlterConfigs, {
    resources,
    validateOnly: true,
  })
  const refusal = responses.find(({ errorCode }) => errorCode !== 0)
  if (refusal === undefined) return undefined
  return `Kafka refuses the settings that a replay needs (${errorName(refusal.errorCode)}): ${refusal.errorMessage}`
}

export async function liftForReplay(classic: Classic, topic: Topic): Promise<void> {
  const { settings } = await classic.describeConfigs(topic.name)
  const wanted = replaySettingsOf(topic)
  if (wanted.every(([key, value]) => settings[key] === value)) return
  await classic.alterConfigs(topic.name, Object.fromEntries(wanted))
}

export function restoreSettings(
  classic: Classic,
  topic: Topic,
  fence: 'raised' | 'lifted',
): Promise<void> {
  const own = replaySettingsOf(topic).map(([key]) => [key, topic.settings[key] ?? null] as const)
  const fenced = fence === 'raised' && { [SIZE_LIMIT]: String(FENCE_BYTES) }
  return classic.alterConfigs(topic.name, { ...Object.fromEntries(own), ...fenced })
}

/** Throws `unavailable` while a leader would still judge produces by a rollback's settings. */
export async function proveRestored(classic: Classic, layout: UpstreamTopic): Promise<void> {
  const resources = [
    {
      resourceType: ConfigResource.TOPIC,
      resourceName: layout.name,
      configurationKeys: [SIZE_LIMIT],
    },
  ]
  const proofs = partitionsByLeader(layout).map(async ([brokerId]) => {
    if (brokerId < 0) return
    const { results } = await classic.call(DescribeConfigs, { resources }, { brokerId })
    const limit = Number(results[0]?.configs[0]?.value ?? REPLAY_BYTES)
    if (limit !== REPLAY_BYTES && limit !== FENCE_BYTES) return
    throw new IcebridgeError('unavailable', `Broker ${brokerId} still has the rollback's settings.`)
  })
  await Promise.all(proofs)
}
