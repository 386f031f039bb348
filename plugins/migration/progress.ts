// Reads a migration's progress from a topic's status.
import {
  type Ending,
  type MovingStatus,
  migratedMessage,
  migrationEnding,
} from '../../schemas/endings.ts'
import type { TopicStatus } from '../topics/service.ts'
import type { Target } from './journal.ts'

export interface MigratingStatus extends TopicStatus {
  readonly lag?: number | bigint
  readonly kafka_records?: number | bigint
  readonly offsets?: readonly { readonly high_watermark: number | bigint }[]
  readonly migration?: MovingStatus['migration']
}

export type Progress =
  Ending | { readonly state: 'running'; readonly message: string; readonly fraction: number }

/** A live topic's lag is seldom zero, so a mirror is done once it has what Kafka had `atStart`. */
export function progressOf(
  status: MigratingStatus,
  target: Target,
  atStart: MigratingStatus | undefined,
): Progress {
  const ending = migrationEnding(status, target)
  if (ending) return ending
  const { name, phase, lag, alarms } = status
  if (phase === 'cutover') return { state: 'running', message: `${name}: cutover`, fraction: 1 }
  if (target === 'mirroring' && lag !== undefined && atStart) {
    if (Number(lag) === 0 || mirroredTo(status) - mirroredTo(atStart) >= Number(atStart.lag)) {
      return { state: 'done', message: migratedMessage(status) }
    }
  }
  const doing = alarms.find((alarm) => /^(mirror|cutover)-/.test(alarm.name))?.message
  return {
    state: 'running',
    message: `${name}: mirroring, ${lag ?? 'some'} records behind${doing ? `. ${doing}` : ''}`,
    fraction: 1 - Number(lag) / Number(status.kafka_records),
  }
}

function mirroredTo({ offsets = [] }: MigratingStatus): number {
  return offsets.reduce((sum, partition) => sum + Number(partition.high_watermark), 0)
}
