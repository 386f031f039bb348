// The newest rows of a topic's table whose values could not become columns.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { currentSchema } from '../../../schemas/iceberg/metadata.ts'
import { quoteName } from '../../../schemas/sql/quoting.ts'
import { qualified, type TableName } from '../../iceberg/service.ts'
import type { Needs } from '../needs.ts'
import type { RecordView } from '../views.ts'
import { SHOWN_BYTES, SHOWN_RECORDS, viewOf } from './shown.ts'

const COLUMNS = ['partition', 'offset', 'timestamp', 'key', 'value', 'error']

interface Row {
  readonly partition: number
  readonly offset: string
  readonly timestamp_ms: number
  readonly key: string | null
  readonly value: string | null
  readonly error: string
}

export async function deadLetters(
  { catalog, samples }: Needs,
  topic: string,
  table: TableName,
  signal: AbortSignal,
): Promise<RecordView[]> {
  const metadata = (await catalog.load(table))?.metadata
  const names = metadata && currentSchema(metadata).fields.map(({ name }) => name)
  const missing = COLUMNS.find((column) => names && !names.includes(`_kafka_${column}`))
  if (missing !== undefined) {
    const message = `${qualified(table)} has no column _kafka_${missing}, so it cannot show dead letters.`
    throw new IcebridgeError('conflict', message)
  }
  const select = `
    SELECT _kafka_partition AS "partition", CAST(_kafka_offset AS VARCHAR) AS "offset",
      epoch_ms(_kafka_timestamp) AS timestamp_ms, _kafka_key[:${4 * SHOWN_BYTES}] AS "key",
      _kafka_value[:${4 * SHOWN_BYTES}] AS "value", _kafka_error AS "error"
    FROM ${[...table.namespace, table.name].map(quoteName).join('.')}
    WHERE _kafka_error IS NOT NULL
    ORDER BY _kafka_timestamp DESC, _kafka_offset DESC LIMIT ${SHOWN_RECORDS}`
  const rows: Row[] = JSON.parse(await samples.selectJson(select, signal))
  return rows.map((row) => {
    const record = {
      topic,
      partition: row.partition,
      offset: BigInt(row.offset),
      timestamp: BigInt(row.timestamp_ms ?? -1),
      key: bytesOf(row.key),
      value: bytesOf(row.value),
      headers: [],
    }
    return viewOf(record, undefined, row.error)
  })
}

function bytesOf(base64: string | null): Buffer | null {
  return base64 === null ? null : Buffer.from(base64, 'base64')
}
