// Every difference that an admin client may see without Kafka, by its name in docs/compatibility.md.
import { isDeepStrictEqual } from 'node:util'
import { KAFKA_SETTINGS } from '../../plugins/standalone/admin/kafka-settings.ts'
import { ConfigSource } from '../../schemas/kafka/configs.ts'
import type { Allowed, Difference } from './compare.ts'
import { having, isAt } from './difference.ts'

function isOf({ within }: Difference, setting: string): boolean {
  return within.some(({ reference }) => reference.name === setting)
}

export const ALLOWED_ADMIN: Allowed = {
  'Synonyms of defaults': (one) =>
    isAt(one, 'DescribeConfigs', 'synonyms') &&
    isDeepStrictEqual(
      one.reference,
      having('source', one.candidate).filter(({ source }) => source !== ConfigSource.DEFAULT),
    ),

  'Spelling of values': (one) => {
    const setting = KAFKA_SETTINGS.get(String(one.within.at(-1)?.reference.name))
    const isEcho = isAt(one, 'CreateTopics', 'configs') || isAt(one, 'DescribeConfigs', 'synonyms')
    if (!isEcho || !one.path.endsWith('.value')) return false
    return setting?.read(String(one.reference).trim()) === one.candidate
  },

  'In-sync replicas': (one) =>
    isOf(one, 'min.insync.replicas') && /\.(configSource|synonyms)$/.test(one.path),
}
