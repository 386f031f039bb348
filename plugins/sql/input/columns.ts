// The columns of a relation that lists none: those of its topic's schema.
import type { PartitionBatches } from '../../../runtime/hosted/records.ts'
import { emptyMapping, mergeShape } from '../../../schemas/columns/mapping.ts'
import type { Column, ColumnType } from '../../../schemas/columns/types.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { groupBy } from '../../../schemas/group-by.ts'
import { readBatchHeader } from '../../../schemas/kafka/batch.ts'
import { schemaIdsIn } from '../../../schemas/rows/input.ts'
import { typeOfColumn } from '../../../schemas/sql/type-text.ts'
import type { SqlColumn, SqlType } from '../../../schemas/sql/types.ts'
import type { WriterSchema } from '../../../schemas/values/format.ts'
import { codecFor } from '../../../schemas/values/formats.ts'
import type { SchemaId } from '../../../schemas/values/framing.ts'
import { type InputNeeds, topicSchemaOf } from './needs.ts'
import { scanTopic } from './scan.ts'

/** How far before a partition's end a record that names a schema is looked for. */
const TAIL_OFFSETS = 100n
const RESERVED = /^(?:_kafka_|_sql_|_event_ms$)/

export async function registryColumns(
  needs: InputNeeds,
  topic: string,
  signal: AbortSignal,
): Promise<SqlColumn[]> {
  const schema =
    (await topicSchemaOf(needs, topic))?.schema ?? (await registered(needs, topic, signal))
  const { columns } = mergeShape(emptyMapping(1), codecFor(schema)?.fields ?? [])
  const usable = sqlColumns(columns).filter(({ name }) => !RESERVED.test(name))
  if (usable.length === 0) throw noColumns(topic, 'its schema declares no fields')
  return usable
}

async function registered(
  needs: InputNeeds,
  topic: string,
  signal: AbortSignal,
): Promise<WriterSchema> {
  const latest = await needs.formats.latest(`${topic}-value`)
  if (latest.kind === 'found') return latest.schema
  if (latest.kind === 'no-registry') {
    throw noColumns(topic, 'it has no value.schema.*, and the worker has no schema.registry.url')
  }
  const schemaId = await newestSchemaId(needs, topic, signal)
  const named = schemaId === undefined ? undefined : await needs.formats.resolve(schemaId)
  if (named?.kind === 'found') return named.schema
  const why = `the registry has no usable subject ${topic}-value, and no recent record names a schema that it has`
  throw noColumns(topic, why)
}

async function newestSchemaId(
  needs: InputNeeds,
  topic: string,
  signal: AbortSignal,
): Promise<SchemaId | undefined> {
  let newest: { schemaId: SchemaId; timestamp: bigint } | undefined
  const inspect = ({ partition, batches }: PartitionBatches): void => {
    for (const batch of batches.toReversed()) {
      const timestamp = readBatchHeader(batch).maxTimestamp
      if (newest && timestamp < newest.timestamp) return
      const schemaId = schemaIdsIn([{ partition, batches: batch }], 'auto').at(-1)
      if (schemaId === undefined) continue
      newest = { schemaId, timestamp }
      return
    }
  }
  await scanTopic(needs, topic, async (reader, round) => {
    const read = await reader.read(signal, round)
    for (const one of read) {
      const tail = one.end - TAIL_OFFSETS
      if (one.next < tail) reader.rewind({ ...one, offset: tail })
      else inspect(one)
    }
    return read
  })
  return newest?.schemaId
}

/** A field that may have several types, or whose name has several spellings, is text. */
function sqlColumns(columns: readonly Column[]): SqlColumn[] {
  const byName = groupBy(columns, ({ name, source = name }) => source.toLowerCase())
  return [...byName].map(([name, [only, ...others]]) => ({
    name,
    type: only && others.length === 0 ? sqlType(only.type) : { kind: 'VARCHAR' },
  }))
}

function sqlType(type: ColumnType): SqlType {
  if (typeof type === 'string') return typeOfColumn(type)
  if (type.kind === 'struct') return { kind: 'STRUCT', fields: sqlColumns(type.fields) }
  if (type.kind === 'list') return { kind: 'ARRAY', element: sqlType(type.element.type) }
  return { kind: 'MAP', key: sqlType(type.key.type), value: sqlType(type.value.type) }
}

function noColumns(topic: string, why: string): IcebridgeError {
  const message = `The columns of the topic ${topic} are not known: ${why}. List them in the statement.`
  return new IcebridgeError('invalid', message)
}
