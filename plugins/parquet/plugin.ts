// Provides `Parquet`, with separate threads for writing, merging, copying and replay.
import { availableParallelism } from 'node:os'
import { provider } from '../../runtime/plugin.ts'
import { Database } from '../../runtime/services.ts'
import { integer, optional } from '../../runtime/settings.ts'
import { ThreadPool } from '../../runtime/threads.ts'
import { KAFKA_COLUMNS, tableColumns } from '../../schemas/rows/kafka-columns.ts'
import { Formats } from '../formats/service.ts'
import { Storage } from '../storage/service.ts'
import { type Topic, Topics } from '../topics/service.ts'
import { checkSettings, checksIn, refuseIncomplete } from './check-settings.ts'
import { ColumnStore, MIGRATIONS } from './column-store.ts'
import type { CopyOperations } from './copy-thread.ts'
import { keyCleaner } from './file-cleaner.ts'
import { copyExtents } from './file-copier.ts'
import { mergeAndUpload } from './file-merger.ts'
import { previewer } from './file-preview.ts'
import { FileReader, naming } from './file-reader.ts'
import { survey } from './file-survey.ts'
import { fitting, previewColumns, writeAndUpload } from './file-writer.ts'
import type { MergeOperations } from './merge-thread.ts'
import type { ReplayOperations } from './replay-thread.ts'
import { Parquet } from './service.ts'
import type { WriteOperations } from './write-thread.ts'

const MIB = 1024 * 1024
const DEFAULT_THREADS = Math.min(4, Math.ceil(availableParallelism() / 2))

export { checkSettings as topicSettings }

export default provider({
  name: 'parquet',
  config: {
    'parquet.threads': optional(
      integer(
        'The most threads that write files, and as many again for fetches and for copy tables. Half the cores, up to 4.',
        undefined,
        { min: 1, max: 64 },
      ),
    ),
    'parquet.row.group.bytes': integer(
      'The uncompressed batches in one row group, which is the least that a cold fetch reads.',
      4 * MIB,
      { min: 1024, max: 64 * MIB },
    ),
    'parquet.cache.bytes': integer('Memory for row groups rebuilt into batches.', 64 * MIB, {
      min: 1,
    }),
  },
  needs: { database: Database, storage: Storage, formats: Formats, topics: Topics },
  provides: { parquet: Parquet },
  async start({ config, services: { database, storage, formats, topics }, defer, log }) {
    await database.migrate('parquet', MIGRATIONS)
    const pool = { size: config['parquet.threads'] ?? DEFAULT_THREADS }
    const writing = new ThreadPool<WriteOperations>(
      new URL('write-thread.ts', import.meta.url),
      pool,
    )
    const replaying = new ThreadPool<ReplayOperations>(
      new URL('replay-thread.ts', import.meta.url),
      pool,
    )
    const merging = new ThreadPool<MergeOperations>(new URL('merge-thread.ts', import.meta.url), {
      size: 1,
    })
    const copying = new ThreadPool<CopyOperations>(new URL('copy-thread.ts', import.meta.url), pool)
    defer(() => copying.close())
    defer(() => merging.close())
    defer(() => writing.close())
    defer(() => replaying.close())

    const { objects } = storage
    const columns = new ColumnStore(database)
    const maxGroupBytes = config['parquet.row.group.bytes']
    const settingsOf = topics.declare(checkSettings, refuseIncomplete)
    const checksOf = (topic: Topic) => checksIn(settingsOf(topic))
    const writer = { objects, formats, columns, threads: writing, maxGroupBytes, checksOf, log }
    const merger = { objects, threads: merging, maxGroupBytes }
    const reader = new FileReader(objects, replaying, config['parquet.cache.bytes'])
    const parquet: Parquet = {
      baseColumns: KAFKA_COLUMNS,
      write: (topic, input) => writeAndUpload(writer, topic, input),
      previewColumns: async (topic, input) =>
        tableColumns((await previewColumns(writer, topic, input)).columns),
      previewer: (topic) => previewer({ ...writer, replaying, copying }, topic),
      fitting: (input, maxBytes) => fitting(writer, input, maxBytes),
      merge: (topicId, files) => mergeAndUpload(merger, topicId, files),
      keyCleaner: (topicId, pass) => keyCleaner(merger, topicId, pass),
      copyRows: (_topicId, extents, plan) => copyExtents(reader, copying, extents, plan),
      replay: (extent) => reader.replay(extent),
      survey: (key, see) => naming(key, () => survey(objects, key, see)),
      restoreColumns: (topicId, { file, valueColumns }) =>
        columns.restore(topicId, file.columnsVersion, valueColumns),
      metrics: (file) => reader.metrics(file.key),
      async columns(topicId) {
        const mapping = await columns.newest(topicId)
        return { version: mapping.version, columns: tableColumns(mapping.columns) }
      },
    }
    return { parquet }
  },
})
