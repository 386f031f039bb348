// What can go wrong in a sandbox, and how it crosses to the worker.
import { type ErrorKind, IcebridgeError, messageOf } from '../../../schemas/errors.ts'
import type { Limits } from './settings.ts'

/** DuckDB refused a statement or one of its values. The message is DuckDB's, for `explainFailure`. */
export class EngineError extends IcebridgeError {
  constructor(message: string) {
    super('invalid', message)
  }
}

/** Never an `EngineError`: neither the statement's text nor any one row is at fault. */
export class LimitError extends IcebridgeError {
  constructor(resource: Resource, limits: Limits) {
    const [what, bytes] =
      resource === 'memory' ? ['memory', limits.memoryBytes] : ['disk space', limits.scratchBytes]
    super(
      'invalid',
      `The query needs more ${what} than sql.${resource}.bytes allows (${bytes}). Have it read or keep less, or raise that setting.`,
    )
  }
}

export type Resource = 'memory' | 'scratch'

export interface Failure {
  readonly message: string
  readonly kind?: ErrorKind | 'engine' | undefined
  readonly stack?: string | undefined
}

const DUCKDB_ERROR = /^(?:Failed to [a-z ]+: )?(([A-Z][A-Za-z ]*) Error: [\s\S]*)$/
const BROKEN_ENGINE = new Set(['FATAL', 'INTERNAL', 'IO'])

export function toFailure(error: unknown): Failure {
  const message = messageOf(error)
  if (error instanceof EngineError) return { message, kind: 'engine' }
  if (error instanceof IcebridgeError) return { message, kind: error.kind }
  return { message, stack: error instanceof Error ? error.stack : undefined }
}

export function fromFailure({ message, kind, stack }: Failure, limits: Limits): Error {
  if (kind === 'engine') return new EngineError(message)
  if (kind !== undefined) return new IcebridgeError(kind, message)
  const [, text, category = ''] = DUCKDB_ERROR.exec(message) ?? []
  if (text === undefined) return Object.assign(new Error(message), { stack })
  if (category === 'Out of Memory') {
    return new LimitError(text.includes('max_temp_directory_size') ? 'scratch' : 'memory', limits)
  }
  if (!BROKEN_ENGINE.has(category)) return new EngineError(text)
  return new IcebridgeError('unavailable', `DuckDB failed: ${text.split('\n')[0]}`)
}
