// Reads a schema file that a topic names. Any Kafka admin can name one, so it must be in one folder.
import { readFile, realpath, stat } from 'node:fs/promises'
import { dirname, extname, join, resolve, sep } from 'node:path'
import { IcebridgeError, messageOf } from '../../schemas/errors.ts'
import type { WriterSchema } from '../../schemas/values/format.ts'
import { importsOf } from '../../schemas/values/protobuf/declared.ts'
import { MAX_SCHEMA_BYTES } from './registry-client.ts'
import { MAX_REFERENCES } from './resolve.ts'

const TYPES = new Map([
  ['.avsc', 'AVRO'],
  ['.json', 'AVRO'],
  ['.proto', 'PROTOBUF'],
])

export async function readSchemaFile(directory: string, name: string): Promise<WriterSchema> {
  const type = TYPES.get(extname(name).toLowerCase())
  if (!type) throw refusal(name, `must end in one of ${[...TYPES.keys()].join(', ')}`)
  const folder = new SchemaFolder(directory)
  const text = await folder.read(name)
  // The same answer for a file that is absent and one that is outside, so that neither is revealed.
  if (text === undefined) throw refusal(name, 'is not in schema.files.dir')
  const references = type === 'PROTOBUF' ? await folder.importsOf(name, text) : []
  return { type, text, references }
}

class SchemaFolder {
  readonly #directory: string
  readonly #paths = new Set<string>()
  #sizeBytes = 0

  constructor(directory: string) {
    this.#directory = directory
  }

  /** Gives each file once. */
  async read(name: string): Promise<string | undefined> {
    const path = await this.#locate(name)
    if (path === undefined || this.#paths.has(path)) return undefined
    const file = await stat(path)
    if (!file.isFile()) return undefined
    this.#paths.add(path)
    this.#sizeBytes += file.size
    if (this.#sizeBytes > MAX_SCHEMA_BYTES || this.#paths.size > MAX_REFERENCES + 1) {
      throw refusal(
        name,
        `takes a schema past ${MAX_SCHEMA_BYTES} bytes or ${MAX_REFERENCES} imports`,
      )
    }
    return textOf(await readFile(path))
  }

  /** An import that is not found is left out: it may be built in, or hold only options. */
  async importsOf(importer: string, text: string): Promise<WriterSchema['references']> {
    const references: WriterSchema['references'][number][] = []
    for (const wanted of importsIn(importer, text)) {
      const name = (await this.#locate(wanted)) ? wanted : join(dirname(importer), wanted)
      const imported = await this.read(name)
      if (imported === undefined) continue
      references.push(...(await this.importsOf(name, imported)), { name: wanted, text: imported })
    }
    return references
  }

  /** Links are followed first, so that none leads out of the folder. */
  async #locate(name: string): Promise<string | undefined> {
    try {
      const root = await realpath(this.#directory)
      const path = await realpath(resolve(root, name))
      return path.startsWith(join(root, sep)) ? path : undefined
    } catch {
      return undefined
    }
  }
}

function importsIn(name: string, text: string): string[] {
  try {
    return importsOf(text)
  } catch (error) {
    throw refusal(name, `is not Protobuf: ${messageOf(error)}`)
  }
}

/** The decoder drops a byte order mark. */
function textOf(bytes: Buffer): string {
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe
  return new TextDecoder(isUtf16 ? 'utf-16le' : 'utf-8').decode(bytes).replaceAll('\r\n', '\n')
}

function refusal(name: string, why: string): IcebridgeError {
  return new IcebridgeError('invalid', `The schema file ${name} ${why}.`)
}
