// The settings of topics, brokers and groups, as DescribeConfigs shows them.
import type { SettingTexts } from '../../../runtime/settings.ts'
import { ConfigSource, ConfigType } from '../../../schemas/kafka/configs.ts'
import { type ConfigEntry, type Declared, ownEntries, type Topic } from '../../topics/service.ts'
import { KAFKA_SETTINGS, type KafkaSetting } from './kafka-settings.ts'

type Synonym = ConfigEntry['synonyms'][number]

const ALL_DETAIL = { includeSynonyms: true, includeDocumentation: true }
/** The worker settings that have a Kafka broker's names. */
const BROKER_KEY = /^(auto\.create|delete\.topic|num|group|offsets?|transaction(al)?)\./
const GROUP_KEYS = ['consumer.heartbeat.interval.ms', 'consumer.session.timeout.ms']

/** The first of `layers` is in force. */
function entryOf(name: string, type: keyof typeof ConfigType, layers: Synonym[]): ConfigEntry {
  return {
    name,
    value: layers[0]?.value ?? null,
    readOnly: false,
    configSource: layers[0]?.source ?? ConfigSource.DEFAULT,
    isSensitive: false,
    synonyms: layers,
    configType: ConfigType[type],
    documentation: null,
  }
}

function layer(name: string, value: string | undefined, source: number): Synonym[] {
  return value === undefined ? [] : [{ name, value, source }]
}

function defaultLayers(name: string, { fallback }: KafkaSetting, value = fallback): Synonym[] {
  return [
    ...layer(name, value === fallback ? undefined : value, ConfigSource.CLUSTER_DEFAULT),
    ...layer(name, fallback, ConfigSource.DEFAULT),
  ]
}

/** `keys` only reveals an alias of ours, and filters nothing else. */
export function topicEntries(
  { settings, defaults }: Pick<Topic, 'settings' | 'defaults'>,
  declared: Declared,
  keys: readonly string[] = [],
): ConfigEntry[] {
  const kafkas = [...KAFKA_SETTINGS].map(([key, setting]) => {
    const given = settings[key]
    return entryOf(key, setting.type, [
      ...layer(key, given && (setting.read(given.trim()) ?? given), ConfigSource.TOPIC),
      ...defaultLayers(setting.brokerKey ?? key, setting, defaults[key]),
    ])
  })
  // A migrated topic may have settings that only its Kafka knew.
  const foreign = Object.entries(settings)
    .filter(([key]) => !KAFKA_SETTINGS.has(key) && !Object.hasOwn(declared, key))
    .map(([key, value]) => entryOf(key, 'STRING', layer(key, value, ConfigSource.TOPIC)))
  return [...kafkas, ...foreign, ...ownEntries(declared, settings, true, ALL_DETAIL, keys)]
}

/** Under their broker names. Without `withUnset`, only those in `defaults`. */
export function defaultEntries(defaults: SettingTexts, withUnset: boolean): ConfigEntry[] {
  return [...KAFKA_SETTINGS].flatMap(([key, { brokerKey, type, fallback }]) => {
    const layers = [
      ...layer(brokerKey ?? key, defaults[key], ConfigSource.CLUSTER_DEFAULT),
      ...layer(brokerKey ?? key, withUnset ? fallback : undefined, ConfigSource.DEFAULT),
    ]
    return brokerKey === undefined || layers.length === 0 ? [] : [entryOf(brokerKey, type, layers)]
  })
}

/** Only numbers and flags, so that no secret can be among them. */
export function workerEntries(config: object): ConfigEntry[] {
  return Object.entries(config).flatMap(([key, value]: [string, unknown]) => {
    if (!BROKER_KEY.test(key) || !['number', 'boolean'].includes(typeof value)) return []
    const type = typeof value === 'number' ? 'LONG' : 'BOOLEAN'
    const entry = entryOf(key, type, layer(key, String(value), ConfigSource.STATIC_BROKER))
    return [{ ...entry, readOnly: true }]
  })
}

/** Every group has the worker's. */
export function groupEntries(config: object): ConfigEntry[] {
  return workerEntries(config).flatMap((entry) => {
    const name = GROUP_KEYS.find((key) => entry.name === `group.${key}`)
    return name === undefined ? [] : [{ ...entry, name, configType: ConfigType.INT }]
  })
}
