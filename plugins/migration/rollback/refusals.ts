// Why a topic cannot be rolled back exactly, each cause with its remedy. No I/O.
import type { Bounds } from '../../offset-map/service.ts'
import { kafkaSetting, type Topic } from '../../topics/service.ts'
import type { Entry } from '../journal.ts'
import type { Operation } from './shell.ts'
import { sealOf } from './state.ts'

export const FINALIZED = 'It was finalized.'
const TRANSACTIONAL =
  'A transaction has written to it since the cutover, and Kafka cannot take those records back.'

export interface Shell {
  readonly starts: readonly bigint[]
  readonly ends: readonly bigint[]
  readonly rights: readonly Operation[]
}

/** Why a way back that the topic once had is gone. */
export function whyEnded({ marks }: Topic, { noWayBack }: Entry): string | null {
  return noWayBack ?? (marks?.transactional && marks.wayBack ? TRANSACTIONAL : null)
}

/** What Icebridge's own records say against it. None of it can be mended. */
export function whyClosed(topic: Topic, entry: Entry): string | undefined {
  const reason = whyEnded(topic, entry)
  if (reason !== null) return reason
  if (topic.marks?.wayBack === 'open') return undefined
  return 'It was created diskless, so Kafka never had its records.'
}

export function whyTrimmed(entry: Entry, bounds: readonly Bounds[]): string | undefined {
  for (const [partition, { logStart }] of bounds.entries()) {
    const seal = sealOf(entry.sealedAt, partition)
    if (logStart <= seal) continue
    return `Offsets ${seal} to ${logStart - 1n} of partition ${partition} were deleted from the log, and Kafka cannot skip them.`
  }
  return undefined
}

export function whyNotShell(
  topic: Topic,
  entry: Entry,
  bounds: readonly Bounds[],
  { starts, ends, rights }: Shell,
): string | undefined {
  for (const [partition, end] of ends.entries()) {
    const seal = sealOf(entry.sealedAt, partition)
    const where = `offset ${end < seal ? end : seal} of partition ${partition}`
    if (end < seal) return `Kafka has lost the records from ${where} on.`
    if (end > seal) return `A producer that bypasses the gateway left a stray in Kafka at ${where}.`
  }
  if (kafkaSetting(topic, 'unclean.leader.election.enable')?.toLowerCase() === 'true') {
    return 'An unclean election could lose replayed records. Set unclean.leader.election.enable=false.'
  }
  const mustDelete = bounds.some(({ logStart }, partition) => logStart > (starts[partition] ?? 0n))
  return whyDenied(rights, ['Read', 'Write', 'AlterConfigs', ...(mustDelete ? DELETE : [])])
}

const DELETE: readonly Operation[] = ['Delete']

export function whyDenied(
  rights: readonly Operation[],
  needed: readonly Operation[],
): string | undefined {
  const missing = needed.filter((operation) => !rights.includes(operation))
  if (missing.length === 0) return undefined
  return `The worker's principal lacks ${missing.join(' and ')} on the topic. Grant that in Kafka's ACLs.`
}
