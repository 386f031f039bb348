// The plugin contract. A plugin's `plugin.ts` default-exports one part or a list of parts.
import type { Logger } from 'pino'
import type { Settings } from './settings.ts'

/** A typed name for something that one provider supplies and others need. */
export interface Service<T> {
  readonly name: string
  /** Never set: it only carries the type. */
  readonly type?: T
}
export type Services<N> = { readonly [K in keyof N]: Service<N[K]> }

export function service<T>(name: string): Service<T> {
  return { name }
}

/** Stopping aborts the signal, awaits the spawned work, then runs the cleanups in reverse. */
export interface Scope {
  readonly signal: AbortSignal
  readonly log: Logger
  /** Work that throws fails its scope: a task's scope fails the task, a provider's the worker. */
  spawn(name: string, work: (signal: AbortSignal) => Promise<void>): void
  defer(cleanup: () => void | Promise<void>): void
}
export type Context<C, N> = Scope & { readonly config: C; readonly services: N }

/** Starts once per worker and supplies services. Its settings are worker settings. */
export interface Provider<C, N, P> {
  readonly kind: 'provider'
  readonly name: string
  readonly config: Settings<C>
  readonly needs: Services<N>
  readonly provides: Services<P>
  /** Starts as soon as its needs have, so that it can refuse before the others do anything. */
  readonly startsFirst?: boolean
  /** A part that needs a service of a switched-off provider is left out as well. */
  enabled?(config: C): boolean
  start(context: Context<C, N>): Promise<NoInfer<P>>
}

/** The right to act, held by one worker at a time. Abort is not fencing: commits check this. */
export interface Lease {
  readonly name: string
  readonly epoch: number
}

export type ConnectorContext<C, N> = Context<C, N> & {
  readonly connector: string
  readonly lease: Lease
}

export type Role = 'gateway' | 'tasks' | 'compactor'

/** Created any number of times, and divided into tasks that are spread over the workers. */
export interface Connector<C, N, T> {
  readonly kind: 'connector'
  /** The `connector.class`. */
  readonly name: string
  readonly type: 'source' | 'sink'
  /** The workers that may run it: `tasks` unless stated. */
  readonly role?: Role
  /** What alone creates and deletes connectors of this class, for the REST API's refusal. */
  readonly managedBy?: string
  readonly config: Settings<C>
  readonly needs: Services<N>
  /** Judges settings that are each valid: a sentence for every key that does not fit the rest. */
  check?(config: C): Readonly<Record<string, string>>
  /** Each value replaces the task list, and only changed tasks restart. Tasks are plain JSON. */
  plan(context: ConnectorContext<C, N>, tasksMax: number): AsyncIterable<readonly T[]>
  /** A task that throws `unavailable` or `fenced` is started again; anything else fails it. */
  run(context: ConnectorContext<C, N>, task: T): Promise<void>
}

export function provider<C, N, P>(part: Omit<Provider<C, N, P>, 'kind'>): Provider<C, N, P> {
  return { kind: 'provider', ...part }
}

export function connector<C, N, T>(part: Omit<Connector<C, N, T>, 'kind'>): Connector<C, N, T> {
  return { kind: 'connector', ...part }
}
