// Every difference that an admin client may see without Kafka, by its name in docs/compatibility.md.
import { isDeepStrictEqual } from 'node:util'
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

  'In-sync replicas': (one) =>
    isOf(one, 'min.insync.replicas') && /\.(configSource|synonyms)$/.test(one.path),
}
