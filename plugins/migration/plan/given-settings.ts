// Sorts the topic settings of a request into Icebridge's and Kafka's.

import type { SettingTexts } from '../../../runtime/settings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { nearest } from '../../../schemas/nearest.ts'
import type { TopicConfigs } from '../../gateway/service.ts'
import type { Topics } from '../../topics/service.ts'

export type SortedSettings = Record<'ours' | 'kafkas', Record<string, string>>

/** Settings as a topic will store them. */
export function tidied(settings: SettingTexts): SettingTexts {
  return Object.fromEntries(
    Object.entries(settings).map(([key, value]) => [key.trim().toLowerCase(), value.trim()]),
  )
}

export function sortSettings(
  topics: Topics,
  configs: TopicConfigs,
  given: SettingTexts,
): SortedSettings {
  const ours = topics.declared()
  const known = Object.keys({ ...ours, ...configs.defaults, ...configs.settings })
  const sorted: SortedSettings = { ours: {}, kafkas: {} }
  for (const [key, value] of Object.entries(tidied(given))) {
    if (!known.includes(key)) {
      const message = `${key} is no topic setting. Did you mean ${nearest(key, known)}?`
      throw new IcebridgeError('invalid', message)
    }
    sorted[Object.hasOwn(ours, key) ? 'ours' : 'kafkas'][key] = value
  }
  return sorted
}
