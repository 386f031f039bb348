// Which actions a topic allows, and how far one has come. No I/O.
import type { Session } from '../../views.ts'
import { counted, formatCount, formatDuration } from '../shared/formats.ts'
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
  const { name, phase, lag, kafka_records, migration } = status
  if (phase === 'diskless') return done(`${name} is diskless.${pauseOf(migration)}`)
  if (phase === 'classic') return failed(`${name} was cancelled or deleted meanwhile.`)
  const stopped = status.alarms.find((alarm) => alarm.name === 'mirror-stopped')
  const error = migration?.error ?? stopped?.message
  if (error) return failed(`${name} stays on Kafka: ${error}`)
  if (phase === 'cutover') return { state: 'running', message: 'Cutting over.' }
  if (migration?.target !== 'diskless')
    return failed(`${name} was told meanwhile to stay on Kafka.`)
  if (lag === undefined) return { state: 'running', message: 'Mirroring.' }
  const message = `Mirroring, ${counted(lag, 'record')} behind.`
  return {
    state: 'running',
    message,
    fraction: kafka_records ? 1 - lag / kafka_records : undefined,
  }
}

export function rollbackProgress({ name, phase, way_back }: Status): Progress {
  if (phase === 'classic') return failed(`${name} was cancelled or deleted meanwhile.`)
  if (phase === 'diskless') {
    return failed(`${name} is diskless. ${way_back?.reason ?? 'It was migrated again meanwhile.'}`)
  }
  if (phase !== 'rollback') {
    return done(`${name} is back on Kafka, and still mirrored.${pauseOf(way_back)}`)
  }
  const left = counted(way_back?.records_to_replay ?? 0, 'record')
  return { state: 'running', message: `Rolling back, ${left} to replay.` }
}

export function finalizeProgress({ name, phase, way_back }: Status): Progress {
  if (phase === 'classic') return failed(`${name} was deleted meanwhile.`)
  if (way_back?.state === 'finalizing')
    return { state: 'running', message: "Freeing Kafka's disks." }
  return done(`${name} is finalized, and Kafka keeps no copy of it.`)
}

export function verifyProgress(verification: Verification): Progress {
  if (verification.state === 'failed') return failed(verification.error)
  if (verification.state === 'done') return verdictOf(verification.report)
  const { records_read: read, records_due: due } = verification
  const message = `Verifying, ${counted(read, 'record')} read.`
  return { state: 'running', message, fraction: due > 0 ? read / due : undefined }
}

function verdictOf({ name, differs, comparisons, problems, notes }: Report): Progress {
  const differences = comparisons.flatMap(({ partition, difference }) =>
    difference
      ? [`Partition ${partition}, offset ${difference.offset}: ${difference.message}.`]
      : [],
  )
  const lines = [...new Set([...problems, ...differences, ...notes])]
  const details = lines.slice(0, MAX_DETAILS)
  if (lines.length > MAX_DETAILS) {
    details.push(`"icebridge verify" lists ${formatCount(lines.length - MAX_DETAILS)} more.`)
  }
  if (differs) return { ...failed(`Found a difference in ${name}.`), details }
  const hasTable = comparisons.some(({ sides }) => sides.includes('table'))
  const scope = hasTable ? '' : ', but compared no row of a table'
  return { ...done(`Found no difference in ${name}${scope}.`), details }
}

function pauseOf(step: { readonly pause_ms: number | null } | undefined): string {
  return step?.pause_ms ? ` Producers were held for ${formatDuration(step.pause_ms)}.` : ''
}

function done(message: string): Progress {
  return { state: 'done', message }
}

function failed(message: string): Progress {
  return { state: 'failed', message }
}
