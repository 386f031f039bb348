// Has a sandbox decode batches into a table. The worker only moves bytes and looks up schemas.
import type { BatchReader, PartitionBatches, Round } from '../../../runtime/hosted/records.ts'
import { readBatchHeader } from '../../../schemas/kafka/batch.ts'
import { quoteName } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import { duckType } from '../../../schemas/sql/type-text.ts'
import type { SchemaId } from '../../../schemas/values/framing.ts'
import type { Resolution } from '../../formats/service.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import type { Outcome, operations } from './decoding.ts'
import { type SchemaNeeds, topicSchemaOf } from './needs.ts'

const DECODING = new URL('./decoding.ts', import.meta.url)
const KAFKA_COLUMNS = `_kafka_partition INTEGER, _kafka_offset BIGINT, _kafka_timestamp TIMESTAMPTZ,
  _kafka_key BLOB, _kafka_value BLOB, _kafka_tombstone BOOLEAN, _kafka_error VARCHAR,
  _event_ms BIGINT`
/** Of one round, decompressed. It stops at the first record after this. */
const MAX_ROUND_BYTES = 32 * 2 ** 20
const PARALLEL_LOOKUPS = 8

export interface Decoded {
  readonly rowCount: number
  /** Decompressed. */
  readonly sizeBytes: number
  /** What lay beyond `maxBytes`. */
  readonly rest: readonly PartitionBatches[]
}

/**
 * Creates `table` if it is absent, and appends a row for each record. A failure, such as a registry
 * that is `unavailable`, may leave some of the rows in it.
 */
export async function decodeInto(
  sandbox: Sandbox,
  needs: SchemaNeeds,
  relation: Relation,
  partitions: readonly PartitionBatches[],
  table: string,
  maxBytes = Number.POSITIVE_INFINITY,
): Promise<Decoded> {
  const columns = relation.columns.map(({ name, type }) => `${quoteName(name)} ${duckType(type)}`)
  const answers = new Map<SchemaId, Resolution>()
  let rest = partitions.filter(({ batches }) => batches.length > 0)
  const job = {
    relation,
    table,
    definition: `CREATE TABLE IF NOT EXISTS ${quoteName(table)} (${[...columns, KAFKA_COLUMNS]})`,
    topicSchema: rest.length > 0 ? await topicSchemaOf(needs, relation.topic) : undefined,
    answers,
    // Only a stream's rows can be rejected later on.
    keepsValues: relation.kind !== 'changelog',
  }
  let rowCount = 0
  let sizeBytes = 0
  for (;;) {
    const outcome = await sandbox.call<typeof operations, 'decode'>(DECODING, 'decode', {
      ...job,
      partitions: rest.map((one) => ({ ...one, batches: Buffer.concat(one.batches) })),
      maxBytes: maxBytes - sizeBytes,
    })
    rowCount += outcome.rowCount
    sizeBytes += outcome.sizeBytes
    rest = remainder(rest, outcome.stop)
    if (rest.length === 0 || sizeBytes >= maxBytes) return { rowCount, sizeBytes, rest }
    while (outcome.wanted.length > 0) {
      const lookups = outcome.wanted.splice(0, PARALLEL_LOOKUPS)
      await Promise.all(lookups.map(async (id) => answers.set(id, await needs.formats.resolve(id))))
    }
  }
}

function remainder(
  partitions: readonly PartitionBatches[],
  stop: Outcome['stop'],
): PartitionBatches[] {
  const [first, ...others] = stop ? partitions.slice(stop.index) : []
  if (!stop || !first) return []
  const batches = first.batches.filter((batch) => readBatchHeader(batch).lastOffset >= stop.offset)
  return [{ ...first, offset: stop.offset, batches }, ...others]
}

/** One round of the relation's reader, of bounded size. Each `next` is as far as was decoded. */
export async function readInto(
  sandbox: Sandbox,
  needs: SchemaNeeds,
  relation: Relation,
  reader: BatchReader,
  table: string,
  signal: AbortSignal,
  round?: Round,
): Promise<Omit<Decoded, 'rest'> & { readonly partitions: PartitionBatches[] }> {
  const read = await reader.read(signal, round)
  const { rest, ...sizes } = await decodeInto(
    sandbox,
    needs,
    relation,
    read,
    table,
    MAX_ROUND_BYTES,
  )
  for (const left of rest) reader.rewind(left)
  const stops = new Map(rest.map(({ partition, offset }) => [partition, offset]))
  const partitions = read.map((one) => ({ ...one, next: stops.get(one.partition) ?? one.next }))
  return { ...sizes, partitions }
}
