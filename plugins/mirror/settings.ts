// The mirror's topic settings.
import { custom, flag, integer, parseSettings, type ValuesOf } from '../../runtime/settings.ts'
import type { Topic } from '../topics/service.ts'

const NO_LIMIT = -1
const anyRate = integer('', NO_LIMIT, { min: NO_LIMIT })

export const topicSettings = {
  'mirror.accept.gaps': flag(
    'Go on when Kafka has deleted records that were not mirrored yet. The table will lack them.',
    false,
  ),
  'mirror.accept.truncation': flag(
    'When Kafka loses records that are already in Parquet, take them out of the log and the shared table too.',
    false,
  ),
  'mirror.bytes.per.second': custom(
    'The most that the mirror reads from Kafka, except while a cutover holds produces. -1 is no limit.',
    (text) => {
      const rate = anyRate.parse(text)
      if (rate === 0) throw new Error('must be above 0, or -1 for no limit')
      return rate
    },
    String(NO_LIMIT),
    'LONG',
  ),
}

export function settingsOf(topic: Pick<Topic, 'settings'>): ValuesOf<typeof topicSettings> {
  return parseSettings(topicSettings, topic.settings)
}

export function tableModeOf({ settings }: Pick<Topic, 'settings'>): string {
  return settings['iceberg.mode']?.trim().toLowerCase() ?? 'shared'
}

/** Infinite where nothing limits the mirror. */
export function bytesPerSecondOf(topic: Pick<Topic, 'settings' | 'writes'>): number {
  const rate = settingsOf(topic)['mirror.bytes.per.second']
  return rate === NO_LIMIT || topic.writes === 'held' ? Infinity : rate
}
