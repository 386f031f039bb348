// Who may ask about users and ACLs, and the line that each change leaves in the log.
import type { Logger } from 'pino'
import type { Failure } from '../../../schemas/kafka/failure.ts'
import { CLUSTER } from '../broker/access.ts'
import type { Call } from '../broker/handler.ts'
import { refusal } from '../broker/refusal.ts'

export function unlessAllowed(
  call: Call<unknown>,
  operation: 'alter' | 'describe',
): Failure | undefined {
  if (call.may(operation, CLUSTER)) return undefined
  const message = `${call.client.principal} has no right to ${operation} the cluster.`
  return refusal('CLUSTER_AUTHORIZATION_FAILED', message)
}

export function audit(log: Logger, { client }: Call<unknown>, what: object, message: string): void {
  const line = { audit: true, user: client.principal, address: client.host, ...what }
  // As over HTTP, only `silent` hides who changed what.
  if (log.level !== 'silent') log.child({}, { level: 'info' }).info(line, message)
}
