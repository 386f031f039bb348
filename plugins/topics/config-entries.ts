// Icebridge's own topic settings, as DescribeConfigs shows them.
import type { Setting, SettingTexts } from '../../runtime/settings.ts'
import type {
  DescribeConfigsRequest,
  DescribeConfigsResponseDescribeConfigsResourceResult,
} from '../../schemas/kafka/codec.ts'
import { ConfigSource, ConfigType } from '../../schemas/kafka/configs.ts'
import { type Declared, DISKLESS_FLAG, DISKLESS_KEY, DISKLESS_KEYS } from './config-edits.ts'

export type ConfigEntry = DescribeConfigsResponseDescribeConfigsResourceResult
type Detail = Pick<DescribeConfigsRequest, 'includeSynonyms' | 'includeDocumentation'>

function entryOf(
  name: string,
  setting: Setting<unknown>,
  given: string | undefined,
  detail: Detail | undefined,
): ConfigEntry {
  const isSensitive = setting.type === 'PASSWORD'
  const value = isSensitive ? null : (given ?? setting.fallback ?? null)
  const source = given === undefined ? ConfigSource.DEFAULT : ConfigSource.TOPIC
  return {
    name,
    value,
    readOnly: false,
    configSource: source,
    isSensitive,
    synonyms: detail?.includeSynonyms ? [{ name, value, source }] : [],
    configType: ConfigType[setting.type],
    documentation: detail?.includeDocumentation ? setting.doc : null,
  }
}

/** `keys` chooses among them, as in Kafka: none means all. */
export function ownEntries(
  declared: Declared,
  settings: SettingTexts,
  isDiskless: boolean,
  detail?: Detail,
  keys: readonly string[] = [],
): ConfigEntry[] {
  const switches = keys.length === 0 ? [DISKLESS_KEY] : DISKLESS_KEYS
  const entries = [
    ...switches.map((key) => entryOf(key, DISKLESS_FLAG, isDiskless ? 'true' : undefined, detail)),
    ...Object.entries(declared)
      .filter(([key]) => !DISKLESS_KEYS.includes(key))
      .map(([key, setting]) => entryOf(key, setting, settings[key], detail)),
  ]
  return entries.filter(({ name }) => keys.length === 0 || keys.includes(name))
}
