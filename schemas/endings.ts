// Tells from a worker's answers how work on a topic has ended, for the commands and the dashboard alike.

/** The parts of `GET /topics/{name}` that tell. */
export interface MovingStatus {
  readonly name: string
  readonly phase: string
  readonly table: string | null
  readonly alarms: readonly { readonly name: string; readonly message: string }[]
  readonly migration?: {
    readonly target: string
    readonly error: string | null
    readonly pause_ms: number | null
  }
  readonly way_back?: {
    readonly state: string
    readonly reason: string | null
    readonly pause_ms: number | null
  }
}

/** The parts of a verification's report that tell. */
export interface VerifyFindings {
  readonly name: string
  readonly differs: boolean
  readonly comparisons: readonly {
    readonly partition: number
    readonly sides: readonly string[]
    readonly difference: { readonly offset: number; readonly message: string } | null
  }[]
}

/** Where a function gives none, the work goes on. */
export interface Ending {
  readonly state: 'done' | 'failed'
  readonly message: string
}

/** Whether a mirror has come far enough is for the caller to say. */
export function migrationEnding(
  status: MovingStatus,
  target: 'mirroring' | 'diskless',
): Ending | undefined {
  const { name, phase, migration, alarms } = status
  if (phase === 'diskless') return done(migratedMessage(status))
  if (phase === 'classic') return failed(`${name} was cancelled or deleted meanwhile.`)
  const error = migration?.error ?? alarms.find((alarm) => alarm.name === 'mirror-stopped')?.message
  if (error) return failed(`${name}: ${error}`)
  if (target === 'diskless' && phase === 'mirroring' && migration?.target === 'mirroring') {
    return failed(`${name} was told meanwhile to stay on Kafka. Migrate it again to go on.`)
  }
  return undefined
}

export function migratedMessage({ name, phase, table, migration }: MovingStatus): string {
  const withTable = table ? ` Its table is ${table}.` : ''
  if (phase !== 'diskless') return `${name} is mirrored, and stays on Kafka.${withTable}`
  return `${name} is diskless.${pauseOf(migration)}${withTable}`
}

export function rollbackEnding({ name, phase, way_back }: MovingStatus): Ending | undefined {
  if (phase === 'rollback') return undefined
  if (phase === 'classic') return failed(`${name} was deleted meanwhile.`)
  if (phase === 'diskless') {
    return failed(`${name} is diskless. ${way_back?.reason ?? 'It was migrated again meanwhile.'}`)
  }
  return done(`${name} is back on Kafka, and still mirrored.${pauseOf(way_back)}`)
}

export function finalizeEnding({ name, phase, way_back }: MovingStatus): Ending | undefined {
  if (phase === 'classic') return failed(`${name} was deleted meanwhile.`)
  if (way_back?.state === 'finalizing') return undefined
  return done(`${name} is finalized, and Kafka keeps no copy of it.`)
}

export function verifyEnding({ name, differs, comparisons }: VerifyFindings): Ending {
  if (differs) return failed(`Found a difference in ${name}.`)
  const hasTable = comparisons.some(({ sides }) => sides.includes('table'))
  const scope = hasTable ? '' : ', but compared no row of a table'
  return done(`Found no difference in ${name}${scope}.`)
}

/** Each once, though several comparisons may have found it. */
export function differenceLines({ comparisons }: VerifyFindings): string[] {
  const lines = comparisons.flatMap(({ partition, difference }) =>
    difference ? `Partition ${partition}, offset ${difference.offset}: ${difference.message}.` : [],
  )
  return [...new Set(lines)]
}

function pauseOf(step: { readonly pause_ms: number | null } | undefined): string {
  return step?.pause_ms ? ` Producers were held for ${step.pause_ms} ms.` : ''
}

function done(message: string): Ending {
  return { state: 'done', message }
}

function failed(message: string): Ending {
  return { state: 'failed', message }
}
