// Compares a topic's settings in Kafka with those on record.
import { isKind } from '../../schemas/errors.ts'
import type { Classic } from '../classic/service.ts'
import type { TopicConfigs } from '../gateway/service.ts'
import { REPLAY_SETTINGS, type Topic, type Topics } from '../topics/service.ts'
import { isFenced, SIZE_LIMIT } from './fence.ts'
import { hasReplaySettings } from './rollback/settings.ts'

/** The settings whose values in Kafka are Icebridge's for the time being, and not the topic's. */
function borrowedKeys(topic: Topic, configs: TopicConfigs): string[] {
  if (topic.phase === 'rollback' || hasReplaySettings(configs)) return Object.keys(REPLAY_SETTINGS)
  if (topic.marks?.wayBack === 'finalizing') return [SIZE_LIMIT, 'cleanup.policy']
  return topic.writes !== 'kafka' || isFenced(configs) ? [SIZE_LIMIT] : []
}

/** Nothing if Kafka denies them, which a topic that is only mirrored can live with. */
export function configsIfAllowed(
  classic: Classic,
  name: string,
): Promise<TopicConfigs | undefined> {
  return classic.describeConfigs(name).catch((error) => {
    if (isKind(error, 'invalid')) return undefined
    throw error
  })
}

/** What `Topics.configure` needs so that the topic has Kafka's settings, or nothing if it has. */
export function driftOf(
  topics: Pick<Topics, 'declared'>,
  topic: Topic,
  configs: TopicConfigs,
): { changes: Record<string, string | null>; defaults: Record<string, string> } | undefined {
  const ours = topics.declared()
  const borrowed = borrowedKeys(topic, configs)
  const keys = Object.keys({ ...topic.settings, ...configs.settings }).filter(
    (key) =>
      !Object.hasOwn(ours, key) &&
      !borrowed.includes(key) &&
      topic.settings[key] !== configs.settings[key],
  )
  // Kafka shows no default for a key that is set, as the fence always is.
  const defaults = { ...topic.defaults, ...configs.defaults }
  const sameDefaults = Object.keys(defaults).every((key) => defaults[key] === topic.defaults[key])
  if (keys.length === 0 && sameDefaults) return undefined
  const changes = Object.fromEntries(keys.map((key) => [key, configs.settings[key] ?? null]))
  return { changes, defaults }
}
