// The schemas that topics name in their settings, for values that name none themselves.
import { crc32c } from '@node-rs/crc32'
import { LRUCache } from 'lru-cache'
import { IcebridgeError, messageOf } from '../../schemas/errors.ts'
import type { WriterSchema } from '../../schemas/values/format.ts'
import { codecFor } from '../../schemas/values/formats.ts'
import { MAX_CACHE_BYTES } from './cache.ts'
import type { RegistryClient } from './registry-client.ts'
import { resolveSubject } from './resolve.ts'
import { readSchemaFile } from './schema-files.ts'
import type { TopicSchema } from './service.ts'
import { checkCombination, type TopicSettings } from './topic-settings.ts'

/** An edited file or a subject's new version is noticed this soon. */
const REREAD_MS = 30_000
const SIGN_BIT = 1 << 31

export interface SchemaSources {
  readonly directory: string | undefined
  readonly registry: RegistryClient | undefined
}

export class TopicSchemas {
  readonly #sources: SchemaSources
  readonly #cache = new LRUCache<string, TopicSchema>({
    ttl: REREAD_MS,
    maxSize: MAX_CACHE_BYTES,
    sizeCalculation: (found, key) => key.length + JSON.stringify(found).length,
  })

  constructor(sources: SchemaSources) {
    this.#sources = sources
  }

  /** A schema that is not being changed is not read, so its trouble blocks no other setting. */
  async check(settings: TopicSettings, before: TopicSettings | undefined): Promise<void> {
    checkCombination(settings)
    if (JSON.stringify(settings) !== JSON.stringify(before)) await this.#load(settings)
  }

  /** The schema was good when it was set, so records wait for it and become no dead letters. */
  async of(settings: TopicSettings): Promise<TopicSchema | undefined> {
    try {
      return this.#cache.get(JSON.stringify(settings)) ?? (await this.#load(settings))
    } catch (cause) {
      const message = `${messageOf(cause)} Mend that, or change the topic's value.schema.*.`
      throw new IcebridgeError('unavailable', message, { cause })
    }
  }

  async #load(settings: TopicSettings): Promise<TopicSchema | undefined> {
    const source = await this.#read(settings)
    if (source === undefined) return undefined
    const schema = withMessage(source, settings['value.schema.message'])
    if (!codecFor(schema)) throw invalid(`A schema of the type ${schema.type} cannot be used.`)
    const found = { id: crc32c(JSON.stringify(schema)) | SIGN_BIT, schema }
    this.#cache.set(JSON.stringify(settings), found)
    return found
  }

  async #read(settings: TopicSettings): Promise<WriterSchema | undefined> {
    const { directory, registry } = this.#sources
    const [file, subject] = [settings['value.schema.file'], settings['value.schema.subject']]
    const inline = settings['value.schema.avro']
    if (inline !== undefined) return { type: 'AVRO', text: inline, references: [] }
    if (file !== undefined) {
      if (!directory) throw invalid('value.schema.file needs the worker setting schema.files.dir.')
      return readSchemaFile(directory, file)
    }
    if (subject === undefined) return undefined
    if (!registry)
      throw invalid('value.schema.subject needs the worker setting schema.registry.url.')
    const resolution = await resolveSubject(registry, subject, settings['value.schema.version'])
    if (resolution.kind === 'unknown') throw invalid(resolution.reason)
    return resolution.schema
  }
}

function withMessage(schema: WriterSchema, message: string | undefined): WriterSchema {
  if (schema.type === 'PROTOBUF') return { ...schema, message: message ?? '' }
  if (message === undefined) return schema
  throw invalid(`value.schema.message is for Protobuf, and this schema is ${schema.type}.`)
}

function invalid(message: string): IcebridgeError {
  return new IcebridgeError('invalid', message)
}
