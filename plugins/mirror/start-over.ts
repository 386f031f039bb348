// Empties a mirror that may have missed a tombstone or a marker, so that it copies Kafka anew.
import { IcebridgeError } from '../../schemas/errors.ts'
import type { UpstreamTopic } from '../gateway/service.ts'
import type { Topic } from '../topics/service.ts'
import type { Tenure } from './align.ts'
import type { MissedCleaning } from './cleaner-watch.ts'
import { kafkaOffsets } from './kafka-offsets.ts'
import type { Needs } from './needs.ts'
import { settingsOf, tableModeOf } from './settings.ts'

const REMEDIES = {
  slow:
    'A new copy would be as slow. Migrate with --set delete.retention.ms at more than twice the ' +
    "time that a copy takes. The worker needs DescribeConfigs to see the topic's value.",
  ask:
    'Copying anew empties the table, also of rows that Kafka has deleted. Save what you need ' +
    'from it, then migrate with --set mirror.accept.truncation=true.',
  copy:
    'Its table cannot be taken back. Run "icebridge cancel", and migrate again with another ' +
    'iceberg.table.',
}

export async function startOver(
  { classic, offsets }: Needs,
  topic: Topic,
  layout: UpstreamTopic,
  { lease, watch }: Tenure,
  { message }: MissedCleaning,
): Promise<void> {
  const stop = (remedy: keyof typeof REMEDIES): Error =>
    new IcebridgeError('invalid', `${message} ${REMEDIES[remedy]}`)
  if (watch.isHopeless()) throw stop('slow')
  const mode = tableModeOf(topic)
  const starts = await kafkaOffsets(classic, layout, 'start')
  // A shared table loses what the cleaner takes in any case, but outlives the log's retention.
  const mayEmptyTable =
    starts.every((start) => start === 0n) || settingsOf(topic)['mirror.accept.truncation']
  const outcome = await offsets.truncate({
    topic,
    lease,
    ends: starts.map((_, partition) => ({ partition, endOffset: 0n, leaderEpoch: 0 })),
    floors: [],
    takesFiles: mode === 'none' || (mode === 'shared' && mayEmptyTable),
  })
  if (outcome !== 'done') throw stop(mode === 'copy' ? 'copy' : 'ask')
}
