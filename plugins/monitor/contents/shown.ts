// A record's bytes as text of bounded length.
import { isUtf8 } from 'node:buffer'
import type { SinkRecord } from '../../../runtime/api/index.ts'
import type { RecordView } from '../views.ts'

export const SHOWN_RECORDS = 20
export const SHOWN_BYTES = 4096
const SHOWN_HEADERS = 20
/** Any control character but a tab or a line's end. */
const UNPRINTABLE = /[^\P{Cc}\t\n\r]/u

export function viewOf(record: SinkRecord, json?: string, error?: string): RecordView {
  return {
    partition: record.partition,
    offset: String(record.offset),
    timestamp_ms: Number(record.timestamp),
    key: shown(record.key),
    value: json === undefined ? shown(record.value) : cut(json),
    headers: record.headers
      .slice(0, SHOWN_HEADERS)
      .map(({ key, value }) => ({ key: cut(key), value: shown(value) })),
    error: error === undefined ? null : cut(error),
  }
}

function shown(bytes: Buffer | null): string | null {
  if (bytes === null) return null
  const text = isUtf8(bytes) ? bytes.toString('utf8', 0, 4 * SHOWN_BYTES + 4) : undefined
  if (text !== undefined && !UNPRINTABLE.test(text)) return cut(text)
  return cut(`0x${bytes.toString('hex', 0, SHOWN_BYTES)}`)
}

function cut(text: string): string {
  return text.length > SHOWN_BYTES ? `${text.slice(0, SHOWN_BYTES)}…` : text
}
