// Reads the progress of a rollback or a finalization from a topic's status. No I/O.
import { finalizeEnding, rollbackEnding } from '../../../schemas/endings.ts'
import type { TopicStatus } from '../../topics/service.ts'
import type { Progress } from '../progress.ts'

export const ROLLBACK_WAITING = 'rollback-waiting'
export const FINALIZE_WAITING = 'finalize-waiting'

export interface WayBackStatus {
  readonly state: 'open' | 'lost' | 'finalizing' | 'none'
  /** Why the way back has ended. */
  readonly reason: string | null
  readonly suspends_retention: boolean
  /** During a rollback, the records that Kafka is not yet known to have. */
  readonly records_to_replay: number | null
  /** How long the last rollback held produces. */
  readonly pause_ms: number | null
}

export interface Status extends TopicStatus {
  readonly way_back?: WayBackStatus
}

function obstacle({ alarms }: Status, name: string): string {
  const alarm = alarms.find((one) => one.name === name)
  return alarm ? `. ${alarm.message}` : ''
}

export function rollbackProgress(status: Status, atStart: Status): Progress {
  const ending = rollbackEnding(status)
  if (ending) return ending
  const { name, way_back: wayBack } = status
  const left = Number(wayBack?.records_to_replay ?? 0)
  return {
    state: 'running',
    message: `${name}: rollback, ${left} records to replay${obstacle(status, ROLLBACK_WAITING)}`,
    fraction: 1 - left / Math.max(1, Number(atStart.way_back?.records_to_replay ?? 0)),
  }
}

export function finalizeProgress(status: Status): Progress {
  const message = `${status.name}: freeing Kafka's disks${obstacle(status, FINALIZE_WAITING)}`
  return finalizeEnding(status) ?? { state: 'running', message, fraction: 0 }
}
