// A few records as text, for a person to look at.
import type { SinkRecord } from '../../runtime/api/index.ts'
import { isKind } from '../../schemas/errors.ts'
import { parseScript } from '../../schemas/sql/statements.ts'
import type { WriterSchema } from '../../schemas/values/format.ts'
import { frameOf, SCHEMA_ID_HEADER } from '../../schemas/values/framing.ts'
import { jsonOf, Misfit } from './input/datum.ts'
import { type SchemaReader, schemaReader } from './input/schema-reader.ts'
import type { Needs } from './needs.ts'
import { runSelect } from './select/run.ts'

/** These are decoded on the worker's event loop. */
const MAX_DECODED_BYTES = 64 * 1024

const readers = new WeakMap<WriterSchema, SchemaReader>()

export async function valueJson(needs: Needs, record: SinkRecord): Promise<string | undefined> {
  const { value, headers } = record
  if (value === null || value.length > MAX_DECODED_BYTES) return undefined
  try {
    const topic = needs.topics.byName(record.topic)
    const own = topic && (await needs.formats.topicSchema(topic))
    if (own) return jsonOf(readerOf(own.schema)(value))
    const header = headers.findLast(({ key }) => key === SCHEMA_ID_HEADER)?.value
    const setting = topic ? needs.formats.valueFormat(topic) : 'auto'
    const frame = frameOf(setting, value, 0, value.length, header)
    const found = frame && (await needs.formats.resolve(frame.schemaId))
    if (!frame || found?.kind !== 'found') return undefined
    return jsonOf(readerOf(found.schema)(value.subarray(frame.prefixBytes), frame.selector))
  } catch (error) {
    if (error instanceof Misfit || isKind(error, 'unavailable')) return undefined
    throw error
  }
}

function readerOf(schema: WriterSchema): SchemaReader {
  const reader = readers.get(schema) ?? schemaReader(schema)
  readers.set(schema, reader)
  return reader
}

export async function selectJson(needs: Needs, text: string, signal: AbortSignal): Promise<string> {
  const [statement] = parseScript(text)
  if (statement?.kind !== 'select') throw new Error('A sample is taken with a SELECT.')
  return (await runSelect(needs, statement.tokens, signal)).rowsJson
}
