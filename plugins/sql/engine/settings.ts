// The limits on what SQL may take from a worker.
import { duration, integer, type ValuesOf } from '../../../runtime/settings.ts'

const MIB = 1024 * 1024

export const ENGINE_SETTINGS = {
  'sql.statement.timeout.ms': duration('How long a statement may run.', 60_000, 1),
  'sql.memory.bytes': integer(
    'What DuckDB may hold for one statement or continuous query before it spills to disk. Its process is ended at twice this plus 256 MiB.',
    384 * MIB,
    { min: 32 * MIB },
  ),
  'sql.scratch.bytes': integer(
    'The disk space in `data.dir` that one statement or continuous query may use.',
    8192 * MIB,
    { min: MIB },
  ),
  'sql.statements.max': integer('How many statements a worker runs at once.', 2, { min: 1 }),
  'sql.statements.queued.max': integer('How many more may wait for their turn.', 32),
  'sql.result.rows.max': integer('A result is cut off after this many rows.', 10_000, { min: 1 }),
  'sql.result.bytes.max': integer('A result is cut off at this much JSON.', 16 * MIB, {
    min: 1024,
    max: 256 * MIB,
  }),
}

export type EngineConfig = ValuesOf<typeof ENGINE_SETTINGS>

export interface Limits {
  readonly memoryBytes: number
  readonly scratchBytes: number
  readonly resultRows: number
  readonly resultBytes: number
}

export function limitsOf(config: EngineConfig): Limits {
  return {
    memoryBytes: config['sql.memory.bytes'],
    scratchBytes: config['sql.scratch.bytes'],
    resultRows: config['sql.result.rows.max'],
    resultBytes: config['sql.result.bytes.max'],
  }
}
