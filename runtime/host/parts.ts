// Providers and connectors as the host sees them, without their particular types.
import type { ConnectorContext, Context, Role, Service } from '../plugin.ts'
import type { Setting } from '../settings.ts'

export type AnySettings = Readonly<Record<string, Setting<unknown>>>
export type AnyServices = Readonly<Record<string, Service<unknown>>>

interface AnyPartBase {
  readonly name: string
  readonly config: AnySettings
  readonly needs: AnyServices
}

export interface AnyProvider extends AnyPartBase {
  readonly kind: 'provider'
  readonly provides: AnyServices
  readonly startsFirst?: boolean
  enabled?(config: unknown): boolean
  start(context: Context<unknown, unknown>): Promise<unknown>
}

export interface AnyConnector extends AnyPartBase {
  readonly kind: 'connector'
  readonly type: 'source' | 'sink'
  readonly role?: Role
  readonly managedBy?: string
  check?(config: unknown): Readonly<Record<string, string>>
  plan(context: ConnectorContext<unknown, unknown>, max: number): AsyncIterable<readonly unknown[]>
  run(context: ConnectorContext<unknown, unknown>, task: unknown): Promise<void>
}

export type Part = AnyProvider | AnyConnector

export function isProvider(part: Part): part is AnyProvider {
  return part.kind === 'provider'
}

export function isConnector(part: Part): part is AnyConnector {
  return part.kind === 'connector'
}
