// The parquet plugin on a real directory and database, with schemas from a table instead of HTTP.
import avsc from 'avsc'
import type { Formats, Resolution } from '../../../plugins/formats/service.ts'
import plugin from '../../../plugins/parquet/plugin.ts'
import type { Parquet, WrittenFile } from '../../../plugins/parquet/service.ts'
import { DirectoryStore } from '../../../plugins/storage/directory.ts'
import type { Storage } from '../../../plugins/storage/service.ts'
import { Declarations } from '../../../plugins/topics/declarations.ts'
import { DISKLESS, type Topic, type Topics } from '../../../plugins/topics/service.ts'
import { parseSettings, type SettingTexts } from '../../../runtime/settings.ts'
import { initCompression } from '../../../schemas/kafka/compression.ts'
import { atEnd, scratchFolder } from '../../support/cleanup.ts'
import { freshDatabase, testLog } from '../../support/database.ts'

export const TOPIC: Topic = {
  ...DISKLESS,
  id: 'dG9waWMtaWQtMTIzNDU2Nw',
  name: 'orders',
  partitions: 100,
  epoch: 1,
  settings: {},
  defaults: {},
  deleted: false,
}

export interface Harness {
  readonly parquet: Parquet
  readonly folder: string
  readonly objects: DirectoryStore
  readonly formats: Formats
  /** Each partition's batches, from all of its spans. */
  replayAll(written: WrittenFile): Promise<Map<number, Buffer>>
}

export async function startParquet(
  schemas: Readonly<Record<number, object>> = {},
  settings: SettingTexts = {},
): Promise<Harness> {
  await initCompression()
  const folder = await scratchFolder('parquet')
  const objects = await DirectoryStore.open(folder)
  const storage: Storage = {
    objects,
    wal: objects,
    walIsLocal: true,
    deleteGraceMs: 0,
    engineProperties: {},
  }
  const formats: Formats = {
    valueFormat: () => 'auto',
    topicSchema: async () => undefined,
    resolve: async (id) => resolution(schemas[Number(id)]),
  }
  const topics = new Declarations() as Pick<Topics, 'declare'> as Topics
  const { parquet } = await plugin.start({
    config: parseSettings(plugin.config, settings),
    services: { database: await freshDatabase(), storage, formats, topics },
    signal: new AbortController().signal,
    log: testLog,
    spawn: () => undefined,
    defer: atEnd,
  })
  async function replayAll({ file, spans }: WrittenFile): Promise<Map<number, Buffer>> {
    const replayed = new Map<number, Buffer>()
    for (const span of spans) {
      const batches = await parquet.replay({ ...span, kind: 'parquet', objectKey: file.key })
      const before = replayed.get(span.partition) ?? Buffer.alloc(0)
      replayed.set(span.partition, Buffer.concat([before, batches]))
    }
    return replayed
  }
  return { parquet, folder, objects, formats, replayAll }
}

export function resolution(schema: object | undefined): Resolution {
  if (!schema) return { kind: 'unknown', reason: 'No such schema.' }
  return { kind: 'found', schema: { type: 'AVRO', text: JSON.stringify(schema), references: [] } }
}

/** Serializes values as a registry's client does, with avsc. */
export function serializer(schemaId: number, schema: object): (value: unknown) => Buffer {
  const type = avsc.Type.forSchema(schema as avsc.Schema)
  const prefix = Buffer.alloc(5)
  prefix.writeInt32BE(schemaId, 1)
  return (value) => Buffer.concat([prefix, type.toBuffer(value)])
}

export function record(fields: Readonly<Record<string, unknown>>): object {
  const entries = Object.entries(fields).map(([name, type]) => ({ name, type }))
  return { type: 'record', name: 'Order', fields: entries }
}
