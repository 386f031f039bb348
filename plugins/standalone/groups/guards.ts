// What every request about a group goes through: its id, the client's rights, and failures.
import type { Logger } from 'pino'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { group, type Operation, type Rights } from '../broker/access.ts'
import { GroupTooLarge } from './rows.ts'

/** Both a group's id and a member's must fit one entry of a PostgreSQL index. */
export const MAX_ID_BYTES = 512

export function isStorable(id: string): boolean {
  return Buffer.byteLength(id) <= MAX_ID_BYTES && !id.includes('\0')
}

/** The error code for a request that may not reach the group, or none. */
export function checkAccess(call: Rights, operation: Operation, groupId: string): number {
  if (!call.may(operation, group(groupId))) return ErrorCode.GROUP_AUTHORIZATION_FAILED
  return isStorable(groupId) ? ErrorCode.NONE : ErrorCode.INVALID_GROUP_ID
}

/** As `checkAccess`, where Kafka also refuses the empty id. */
export function checkNamedAccess(call: Rights, operation: Operation, groupId: string): number {
  const errorCode = checkAccess(call, operation, groupId)
  return errorCode || (groupId === '' ? ErrorCode.INVALID_GROUP_ID : ErrorCode.NONE)
}

/** Turns the store's failures into answers. Clients retry while the database is away. */
export async function guarded<Answer>(
  log: Logger,
  refuse: (errorCode: number) => Answer,
  work: () => Promise<Answer>,
): Promise<Answer> {
  try {
    return await work()
  } catch (error) {
    if (error instanceof GroupTooLarge) {
      log.warn(error.message)
      return refuse(ErrorCode.GROUP_MAX_SIZE_REACHED)
    }
    if (!(error instanceof IcebridgeError) || error.kind !== 'unavailable') throw error
    log.debug(error.message)
    return refuse(ErrorCode.COORDINATOR_NOT_AVAILABLE)
  }
}
