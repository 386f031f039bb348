// The worker settings of classic groups and of offsets, under the names that Kafka's brokers use.
import { duration, integer, type ValuesOf } from '../../../runtime/settings.ts'

export const SETTINGS = {
  'group.initial.rebalance.delay.ms': duration(
    'Standalone: how long an empty group waits for more members after one has joined.',
    100,
  ),
  'group.min.session.timeout.ms': duration(
    'Standalone: the shortest session that a member of a classic group may ask for.',
    6000,
    1,
  ),
  'group.max.session.timeout.ms': duration(
    'Standalone: the longest session that a member of a classic group may ask for.',
    1_800_000,
    1,
  ),
  'group.max.size': integer('Standalone: the most members in a classic group.', 1000, { min: 1 }),
  'offset.metadata.max.bytes': integer(
    'Standalone: the longest metadata that a committed offset may carry.',
    4096,
    { max: 32_767 },
  ),
  'offsets.retention.minutes': integer(
    'Standalone: how long offsets are kept once their group is empty or no longer reads the topic.',
    10_080,
    { min: 1, max: 2 ** 31 - 1 },
  ),
  'offsets.retention.check.interval.ms': duration(
    'Standalone: how often expired offsets and unused groups are removed.',
    600_000,
    1,
  ),
}
export type GroupConfig = ValuesOf<typeof SETTINGS>
