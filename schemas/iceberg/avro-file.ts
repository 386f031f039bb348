// Avro container files with header metadata, in which every long is a `bigint`.
import { createHash } from 'node:crypto'
import { deflateRawSync, inflateRawSync } from 'node:zlib'
import avro from 'avsc'
import { IcebridgeError, messageOf } from '../errors.ts'
import { avroName } from './avro-schema.ts'

const MAGIC = Buffer.from('Obj\x01', 'latin1')
const SYNC_BYTES = 16
const RECORDS_PER_BLOCK = 1000
const MAX_BLOCK_BYTES = 256 * 2 ** 20

/** Avro has no checksum. A file with this in its header has a digest of all else as its marker. */
const DIGEST_KEY = 'icebridge.digest.v1'

const BIGINT = avro.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint) => {
    const bytes = Buffer.alloc(8)
    bytes.writeBigInt64LE(value)
    return bytes
  },
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'bigint',
  compare: (left: bigint, right: bigint) => Math.sign(Number(left - right)),
})

export function compileAvro(schemaText: string): avro.Type {
  const named: Record<string, avro.Type> = {}
  // Java leaves letters such as é in a field's name, and avsc refuses them.
  const legalize = (_key: string, value: { name?: unknown } | null): unknown =>
    typeof value?.name === 'string' && 'field-id' in value
      ? { ...value, name: avroName(value.name) }
      : value
  return avro.Type.forSchema(JSON.parse(schemaText, legalize), {
    wrapUnions: 'never',
    omitRecordMethods: true,
    registry: named,
    typeHook(schema, { namespace }) {
      if (schema === 'long' || (schema as { type?: unknown }).type === 'long') return BIGINT
      if (typeof schema !== 'string' || !Object.hasOwn(named, schema)) return undefined
      // Java names a type that has no namespace from within any, and avsc would look only there.
      return named[`${namespace}.${schema}`] ?? named[schema]
    },
  })
}

const SYNC = { type: 'fixed', name: 'sync', size: SYNC_BYTES } as const
const HEADER = avro.Type.forSchema({
  type: 'record',
  name: 'header',
  fields: [
    { name: 'magic', type: { type: 'fixed', name: 'magic', size: MAGIC.length } },
    { name: 'meta', type: { type: 'map', values: 'string' } },
    { name: 'sync', type: SYNC },
  ],
})
const BLOCK = avro.Type.forSchema({
  type: 'record',
  name: 'block',
  fields: [
    { name: 'count', type: 'long' },
    { name: 'data', type: 'bytes' },
    { name: 'sync', type: SYNC },
  ],
})

interface Header {
  readonly magic: Buffer
  readonly meta: Readonly<Record<string, string>>
  readonly sync: Buffer
}

interface Block {
  readonly count: number
  readonly data: Buffer
  readonly sync: Buffer
}

export interface AvroFile<T> {
  readonly header: Readonly<Record<string, string>>
  readonly records: readonly T[]
}

/** One kind of file. It keeps the schema's text, since avsc would drop the field ids from it. */
export class AvroFormat<T> {
  readonly #schemaText: string
  readonly #type: avro.Type

  constructor(schema: object) {
    this.#schemaText = JSON.stringify(schema)
    this.#type = compileAvro(this.#schemaText)
  }

  encode({ header, records }: AvroFile<T>): Buffer {
    const meta = {
      ...header,
      'avro.schema': this.#schemaText,
      'avro.codec': 'deflate',
      [DIGEST_KEY]: 'sha256',
    }
    const blocks: Omit<Block, 'sync'>[] = []
    for (let start = 0; start < records.length; start += RECORDS_PER_BLOCK) {
      const slice = records.slice(start, start + RECORDS_PER_BLOCK)
      const data = deflateRawSync(Buffer.concat(slice.map((item) => this.#type.toBuffer(item))))
      blocks.push({ count: slice.length, data })
    }
    const sync = digestOf(meta, blocks)
    return Buffer.concat([
      HEADER.toBuffer({ magic: MAGIC, meta, sync }),
      ...blocks.map((block) => BLOCK.toBuffer({ ...block, sync })),
    ])
  }

  /** Reads with the schema in the file, whoever wrote it. */
  decode(bytes: Buffer): AvroFile<T> {
    try {
      return this.#decode(bytes)
    } catch (cause) {
      const message = `An Avro file of the table cannot be read: ${messageOf(cause)}.`
      throw new IcebridgeError('corrupt', message, { cause })
    }
  }

  #decode(bytes: Buffer): AvroFile<T> {
    if (!bytes.subarray(0, MAGIC.length).equals(MAGIC)) throw new Error('it is not Avro')
    const file = new Cursor(bytes)
    const { meta, sync } = file.read<Header>(HEADER)
    const blocks: Block[] = []
    while (!file.atEnd) {
      const block = file.read<Block>(BLOCK)
      if (!block.sync.equals(sync)) throw new Error('a block has the wrong marker')
      blocks.push(block)
    }
    if (DIGEST_KEY in meta && !digestOf(meta, blocks).equals(sync)) {
      throw new Error('it fails its checksum')
    }
    const schemaText = meta['avro.schema'] ?? ''
    const type = schemaText === this.#schemaText ? this.#type : compileAvro(schemaText)
    const records: T[] = []
    for (const block of blocks) {
      const data = new Cursor(decompress(block.data, meta['avro.codec'] ?? 'null'))
      for (let index = 0; index < block.count; index++) records.push(data.read<T>(type))
    }
    return { header: meta, records }
  }
}

/** The file with each record edited, under its own schema and header. */
export function editRecords<T>(bytes: Buffer, edit: (record: T) => T): Buffer {
  const { header, records } = new AvroFormat<T>({ type: 'null' }).decode(bytes)
  const format = new AvroFormat<T>(JSON.parse(header['avro.schema'] ?? ''))
  return format.encode({ header, records: records.map(edit) })
}

/** As unlikely to occur in the data as the random bytes that other writers choose. */
function digestOf(meta: Header['meta'], blocks: readonly Omit<Block, 'sync'>[]): Buffer {
  const digest = createHash('sha256').update(JSON.stringify(meta))
  for (const { count, data } of blocks) digest.update(`${count} `).update(data)
  return digest.digest().subarray(0, SYNC_BYTES)
}

function decompress(data: Buffer, codec: string): Buffer {
  if (codec === 'null') return data
  if (codec === 'deflate') return inflateRawSync(data, { maxOutputLength: MAX_BLOCK_BYTES })
  throw new Error(`its codec, ${codec}, is not supported`)
}

class Cursor {
  readonly #bytes: Buffer
  #position = 0

  constructor(bytes: Buffer) {
    this.#bytes = bytes
  }

  get atEnd(): boolean {
    return this.#position >= this.#bytes.length
  }

  read<V>(type: avro.Type): V {
    const { value, offset } = type.decode(this.#bytes, this.#position)
    if (offset < 0) throw new Error('it is cut short')
    this.#position = offset
    return value
  }
}
