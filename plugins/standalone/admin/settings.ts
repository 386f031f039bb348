// The worker settings that govern creating and deleting topics.
import { flag, integer, type ValuesOf } from '../../../runtime/settings.ts'
import { MAX_PARTITIONS } from './rules.ts'

export const ADMIN_SETTINGS = {
  'auto.create.topics.enable': flag('Whether a client creates a topic by asking for it.', true),
  'delete.topic.enable': flag('Whether clients may delete topics.', true),
  'num.partitions': integer('The partitions of a topic that is created without a count.', 1, {
    min: 1,
    max: MAX_PARTITIONS,
  }),
  'max.partitions': integer('The most partitions that all topics together may have.', 100_000, {
    min: 1,
  }),
}
export type AdminConfig = ValuesOf<typeof ADMIN_SETTINGS>
