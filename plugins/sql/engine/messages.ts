// What passes between a worker and a sandbox's process.
import type { Failure } from './errors.ts'
import type { Limits } from './settings.ts'

/** The process's one argument, as JSON. */
export interface Launch {
  readonly folder: string
  readonly limits: Limits
  readonly parentPid: number
}

export interface Call {
  readonly module: string
  readonly operation: string
  readonly input: unknown
}

/** Replies come in the order of the calls. */
export type Reply = { readonly output: unknown } | { readonly failure: Failure }

/** Written to standard error, with the resource, by a process that ends itself. */
export const OVER_LIMIT = 'over the limit on '
