// Which actions a topic allows, and how far one has come. No I/O.
import {
  differenceLines,
  finalizeEnding,
  migrationEnding,
  rollbackEnding,
  verifyEnding,
} from '../../../../schemas/endings.ts'
import type { Session } from '../../views.ts'
import { counted, formatCount } from '../shared/formats.ts'
import type { Report, Status, Verification } from './answers.ts'

/** Each is also the last part of its route. */
export type Action = 'migrate' | 'verify' | 'rollback' | 'finalize'

export interface Progress {
  readonly state: 'running' | 'done' | 'failed'
  readonly message: string
  /** From 0 to 1, if it is known. */
  readonly fraction?: number
  readonly details?: readonly string[]
}

const MAX_DETAILS = 20

export function actionsFor({ phase, way_back }: Status, { role, has_kafka }: Session): Action[] {
  if (role !== 'admin') return []
  const wayBack = has_kafka && phase === 'diskless' ? way_back?.state : undefined
  const offers: [Action, boolean][] = [
    ['migrate', has_kafka && (phase === 'classic' || phase === 'mirroring')],
    ['verify', phase !== 'classic'],
    ['rollback', wayBack === 'open'],
    ['finalize', wayBack === 'open' || wayBack === 'lost'],
  ]
  return offers.flatMap(([action, isOffered]) => (isOffered ? [action] : []))
}

/** What has been asked for, perhaps elsewhere or before the page was opened, and has not succeeded. */
export function pendingAction({ phase, migration, way_back }: Status): Action | undefined {
  if (way_back?.state === 'finalizing') return 'finalize'
  if (phase === 'rollback') return 'rollback'
  const isBound = phase === 'mirroring' && migration?.target === 'diskless'
  return isBound || phase === 'cutover' ? 'migrate' : undefined
}

export function migrationProgress(status: Status): Progress {
  const { phase, lag, kafka_records } = status
  const ending = migrationEnding(status, 'diskless')
  if (ending) return ending
  if (phase === 'cutover') return running('Cutting over.')
  if (lag === undefined) return running('Mirroring.')
  const fraction = kafka_records ? 1 - lag / kafka_records : undefined
  return running(`Mirroring, ${counted(lag, 'record')} behind.`, fraction)
}

export function rollbackProgress(status: Status): Progress {
  const left = counted(status.way_back?.records_to_replay ?? 0, 'record')
  return rollbackEnding(status) ?? running(`Rolling back, ${left} to replay.`)
}

export function finalizeProgress(status: Status): Progress {
  return finalizeEnding(status) ?? running("Freeing Kafka's disks.")
}

export function verifyProgress(verification: Verification): Progress {
  if (verification.state === 'failed') return { state: 'failed', message: verification.error }
  if (verification.state === 'done') return verdictOf(verification.report)
  const { records_read: read, records_due: due } = verification
  return running(`Verifying, ${counted(read, 'record')} read.`, due > 0 ? read / due : undefined)
}

function verdictOf(report: Report): Progress {
  const lines = [...new Set([...report.problems, ...differenceLines(report), ...report.notes])]
  const details = lines.slice(0, MAX_DETAILS)
  if (lines.length > MAX_DETAILS) {
    details.push(`"icebridge verify" lists ${formatCount(lines.length - MAX_DETAILS)} more.`)
  }
  return { ...verifyEnding(report), details }
}

function running(message: string, fraction?: number): Progress {
  return { state: 'running', message, fraction }
}
