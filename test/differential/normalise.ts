// Takes out of an answer what two brokers would differ in as well: names, ids, clocks and order.
import { hasValidCrc, readBatchHeader, splitBatches } from '../../schemas/kafka/batch.ts'
import { errorName } from '../../schemas/kafka/error-codes.ts'
import { decodeRecords } from '../../schemas/kafka/records.ts'
import type { Client } from './client.ts'

/** Stands for any time since the run began. Steps give their records other times. */
export const NOW = 'now'

/** A list whose items have one of these fields is a set, and is sorted by them. */
const IDENTITY = ['name', 'topic', 'index', 'partition', 'partitionIndex', 'producerId']
const IN_LOG_ORDER = ['batches']

export type Fields = Readonly<Record<string, unknown>>

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null
}

export function normalise(value: unknown, client: Client, field = ''): unknown {
  if (Buffer.isBuffer(value)) {
    return field === 'records' ? normalise(unpacked(value), client) : value.toString('latin1')
  }
  if (Array.isArray(value)) {
    const items = value.map((item) => normalise(item, client))
    if (IN_LOG_ORDER.includes(field)) return items
    return items.sort((left, right) => identity(left).localeCompare(identity(right)))
  }
  if (isFields(value)) {
    const fields = Object.entries(value)
    return Object.fromEntries(fields.map(([name, one]) => [name, normalise(one, client, name)]))
  }
  if (typeof value === 'string') return client.aliasOf(value)
  if (typeof value === 'number' && /errorCode$/i.test(field)) return errorName(value)
  if (field === 'sessionId') return value === 0 ? 'none' : 'some'
  if (field === 'producerId') {
    return [...client.producerIds].find(([, id]) => id === value)?.[0] ?? value
  }
  const isTime = typeof value === 'bigint' && /timestamp$|timeMs$/i.test(field)
  return isTime && value >= client.startedMs && value <= Date.now() ? NOW : value
}

function identity(item: unknown): string {
  return isFields(item) ? IDENTITY.map((field) => item[field]).join() : ''
}

function unpacked(records: Buffer): Fields {
  const whole = splitBatches(records)
  const batches = whole.map((batch) => ({
    ...readBatchHeader(batch),
    hasValidCrc: hasValidCrc(batch),
    contents: decodeRecords(batch),
  }))
  return { batches, partialBytes: records.length - Buffer.concat(whole).length }
}
