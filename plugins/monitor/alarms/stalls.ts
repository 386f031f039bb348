// Tells from the live workers and a connector's status why that connector does no work. No I/O.
import type { Role } from '../../../runtime/plugin.ts'
import type { ConnectorStatus, DesiredState, Member } from '../../../runtime/services.ts'

/** A worker that starts or restarts is back within this time, and is not worth an alarm. */
export const GRACE_MS = 15_000

/** A built-in connector that records pass on their way to the table. */
export interface Stage {
  readonly connector: string
  readonly role: Role
}

export interface Sight {
  readonly members: readonly Member[]
  readonly desired: DesiredState | undefined
  readonly status: ConnectorStatus | undefined
}

export interface Stall {
  /** The cause and the remedy. */
  readonly text: string
  /** How long it must last to be believed. */
  readonly graceMs: number
}

export function stallOf({ connector, role }: Stage, sight: Sight): Stall | undefined {
  const { members, desired, status } = sight
  const path = `/connectors/${connector}`
  if (desired === 'paused' || desired === 'stopped') {
    const text = `The connector ${connector} is ${desired}. Resume it with PUT ${path}/resume.`
    return { text, graceMs: 0 }
  }
  if (!members.some(({ roles }) => roles.includes(role))) {
    const text = `No live worker has the role ${role}. Start one with ${role} among its roles.`
    return { text, graceMs: GRACE_MS }
  }
  if (status && [status.connector, ...status.tasks].some(({ state }) => state === 'FAILED')) {
    const text =
      `The connector ${connector} has failed. Mend what GET ${path}/status names, ` +
      `then POST ${path}/restart?includeTasks=true.`
    return { text, graceMs: GRACE_MS }
  }
  return undefined
}
