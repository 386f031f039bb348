// Groups under the consumer protocol (KIP-848), in which the broker assigns the partitions.
import { duration, integer, type ValuesOf } from '../../../../runtime/settings.ts'
import { IcebridgeError } from '../../../../schemas/errors.ts'
import type { Handler } from '../../broker/handler.ts'
import type { Needs } from '../../broker/needs.ts'
import type { GroupStore } from '../store.ts'
import { describeHandler } from './describe.ts'
import { heartbeatHandler } from './heartbeat-handler.ts'

export { consumerKind } from './kind.ts'

export const CONSUMER_SETTINGS = {
  'group.consumer.session.timeout.ms': duration(
    'How long a member with `group.protocol=consumer` may be silent before it is removed.',
    45_000,
    1,
  ),
  'group.consumer.heartbeat.interval.ms': duration(
    'How often such a member sends a heartbeat, and so learns of a new assignment.',
    5000,
    1,
  ),
  'group.consumer.max.size': integer('The most members of such a group.', 1000, { min: 1 }),
}

export function consumerHandlers(
  needs: Needs,
  config: ValuesOf<typeof CONSUMER_SETTINGS>,
  store: GroupStore,
): Handler[] {
  const heartbeatIntervalMs = config['group.consumer.heartbeat.interval.ms']
  if (heartbeatIntervalMs >= config['group.consumer.session.timeout.ms']) {
    throw new IcebridgeError(
      'invalid',
      'The setting group.consumer.heartbeat.interval.ms must be less than group.consumer.session.timeout.ms.',
    )
  }
  return [
    heartbeatHandler(needs, store, {
      heartbeatIntervalMs,
      maxSize: config['group.consumer.max.size'],
      findTopic: (name) => needs.topics.byName(name),
    }),
    describeHandler(needs, store),
  ]
}
