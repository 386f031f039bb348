// Writes one file: fetches the schemas, grows the topic's columns, encodes in a thread, uploads.
import { randomUUID } from 'node:crypto'
import type { Scope } from '../../runtime/plugin.ts'
import type { ThreadPool } from '../../runtime/threads.ts'
import type { Checks } from '../../schemas/checks/rules.ts'
import { type Mapping, mergeShape } from '../../schemas/columns/mapping.ts'
import { isKind } from '../../schemas/errors.ts'
import { NO_TIMESTAMP } from '../../schemas/kafka/batch.ts'
import type { FileBytes } from '../../schemas/parquet/layout.ts'
import type { PartitionInput } from '../../schemas/rows/input.ts'
import type { RowFaults } from '../../schemas/rows/value-writer.ts'
import type { SchemaAnswer, WritePlan } from '../../schemas/rows/write-file.ts'
import type { SchemaId, ValueFormatSetting } from '../../schemas/values/framing.ts'
import type { Formats, TopicSchema } from '../formats/service.ts'
import type { RowSpan } from '../offset-map/service.ts'
import type { ObjectStore } from '../storage/service.ts'
import type { Topic } from '../topics/service.ts'
import type { ColumnStore } from './column-store.ts'
import { memoryOf, movable } from './memory.ts'
import type { PartitionBatches, WrittenFile } from './service.ts'
import type { WriteOperations } from './write-thread.ts'

const PARALLEL_LOOKUPS = 8

export interface WriterParts {
  readonly objects: ObjectStore
  readonly formats: Formats
  readonly columns: Pick<ColumnStore, 'newest' | 'evolve'>
  readonly threads: ThreadPool<WriteOperations>
  readonly maxGroupBytes: number
  readonly checksOf: (topic: Topic) => Checks | undefined
  readonly log: Scope['log']
}

interface Encoded {
  readonly file: FileBytes
  readonly mapping: Mapping
  readonly spans: RowSpan[]
  readonly faults: RowFaults
}

export async function writeAndUpload(
  parts: WriterParts,
  topic: Topic,
  given: readonly PartitionBatches[],
): Promise<WrittenFile> {
  const { file, mapping, spans, faults } = await encode(parts, topic, given)
  return { ...(await upload(parts.objects, topic.id, file, mapping.version, spans)), faults }
}

/** As writing `given` would go, if the topic's columns were `before`. Nothing is stored. */
export async function encodeUnstored(
  parts: WriterParts,
  topic: Topic,
  given: readonly PartitionBatches[],
  before?: Mapping,
): Promise<Encoded> {
  let mapping = before ?? (await parts.columns.newest(topic.id))
  const columns: WriterParts['columns'] = {
    newest: async () => mapping,
    async evolve(_topicId, shapes) {
      mapping = shapes.reduce(mergeShape, mapping)
      return mapping
    },
  }
  return encode({ ...parts, columns }, topic, given)
}

/** The columns that writing `given` would leave the topic with. */
export async function previewColumns(
  parts: WriterParts,
  topic: Topic,
  given: readonly PartitionBatches[],
): Promise<Mapping> {
  return (await encodeUnstored(parts, topic, given)).mapping
}

function inputOf(given: readonly PartitionBatches[]): PartitionInput[] {
  const moved = movable(given.map(({ batches }) => batches))
  return given.map(({ partition }, index) => ({ partition, batches: moved[index] as Uint8Array }))
}

async function encode(
  { formats, columns, threads, maxGroupBytes, checksOf, log }: WriterParts,
  topic: Topic,
  given: readonly PartitionBatches[],
): Promise<Encoded> {
  let input: readonly PartitionInput[] = inputOf(given)
  const memory = (): ArrayBuffer[] => memoryOf(input.map(({ batches }) => batches))
  const { own, setting } = await formatOf(formats, topic)
  const scanned = await threads.run('scan', { input, setting }, memory())
  input = scanned.input
  const schemas = own ? new Map([[own.id, own]]) : await resolveAll(formats, scanned.schemaIds)

  const checks = checksOf(topic)
  let mapping = await columns.newest(topic.id)
  // Every further round adds a column, and a table's columns are limited.
  for (;;) {
    const plan = { topicId: topic.id, setting, mapping, schemas, maxGroupBytes, checks }
    const { outcome, input: returned } = await threads.run('write', { input, plan }, memory())
    if (outcome.kind === 'needs-columns') {
      input = returned
      mapping = await columns.evolve(topic.id, outcome.shapes)
      continue
    }
    if (outcome.mismatch !== undefined) {
      const details = { topic: topic.name, reason: outcome.mismatch }
      log.error(
        details,
        'a decoder is wrong: this file keeps its originals, and its columns may be off',
      )
    }
    return { file: outcome.file, mapping, spans: outcome.spans, faults: outcome.faults }
  }
}

/** Nobody can change a deleted topic's settings, so its records do not wait for a schema that is gone. */
async function formatOf(
  formats: Formats,
  topic: Topic,
): Promise<{ own?: TopicSchema; setting: ValueFormatSetting }> {
  try {
    const own = await formats.topicSchema(topic)
    return { own, setting: own?.id ?? formats.valueFormat(topic) }
  } catch (error) {
    const isGone = isKind(error, 'unavailable') && isKind(error.cause, 'invalid')
    if (topic.deleted && isGone) return { setting: 'bytes' }
    throw error
  }
}

export async function fitting(
  { threads }: WriterParts,
  given: readonly PartitionBatches[],
  maxBytes: number,
): Promise<PartitionBatches[]> {
  const input = inputOf(given)
  const memory = memoryOf(input.map(({ batches }) => batches))
  const taken = await threads.run('fit', { input, maxBytes }, memory)
  return taken.map(({ partition, batches }) => ({
    partition,
    batches: Buffer.from(batches.buffer, batches.byteOffset, batches.length),
  }))
}

export async function upload(
  objects: ObjectStore,
  topicId: string,
  { chunks, ...sizes }: FileBytes,
  columnsVersion: number,
  spans: RowSpan[],
): Promise<WrittenFile> {
  const key = `tables/${topicId}/data/${randomUUID()}.parquet`
  await objects.put(key, chunks)
  const maxTimestamp = spans.reduce(
    (max, span) => (span.maxTimestamp > max ? span.maxTimestamp : max),
    NO_TIMESTAMP,
  )
  return { file: { key, ...sizes, columnsVersion, maxTimestamp }, spans }
}

async function resolveAll(
  formats: Formats,
  schemaIds: readonly SchemaId[],
): Promise<WritePlan['schemas']> {
  const answers = new Map<SchemaId, SchemaAnswer>()
  for (let start = 0; start < schemaIds.length; start += PARALLEL_LOOKUPS) {
    const lookups = schemaIds
      .slice(start, start + PARALLEL_LOOKUPS)
      .map(async (id) => [id, await formats.resolve(id)] as const)
    for (const [id, resolution] of await Promise.all(lookups)) {
      if (resolution.kind === 'no-registry') return undefined
      answers.set(id, resolution)
    }
  }
  return answers
}
