// Puts a record's value into a row: as typed columns, as its original bytes, or both.
import { isSet } from '../checks/cells.ts'
import { isFlag } from '../checks/flag-column.ts'
import { type RowCheck, rowCheck } from '../checks/row-check.ts'
import type { Checks } from '../checks/rules.ts'
import { ColumnBuffer } from '../columns/buffer.ts'
import type { Column } from '../columns/types.ts'
import type { Decoded, Decoder, ValueCodec } from '../values/format.ts'
import { frameOf, NO_FRAME, type SchemaId, type ValueFormatSetting } from '../values/framing.ts'
import { isReadAsJson, PLAIN_JSON } from '../values/json/format.ts'
import { MAX_SCHEMAS_PER_FILE } from './input.ts'
import type { KafkaColumns } from './kafka-columns.ts'

const MAX_REASON_LENGTH = 500
const TOO_MANY_SCHEMAS = `The records around this one name over ${MAX_SCHEMAS_PER_FILE} schemas.`

/** With a codec a schema's values are typed, with a reason they are dead letters, else just raw. */
export interface Treatment {
  readonly codec?: ValueCodec | undefined
  readonly reason?: string
}

export interface ValueRules {
  readonly setting: ValueFormatSetting
  readonly columns: readonly Column[]
  /** Absent when there is no registry, so that no value can be said to name a schema. */
  readonly treatments: ReadonlyMap<SchemaId, Treatment> | undefined
  /** Even where a decoder says that the columns give the value back. */
  readonly keepsOriginals: boolean
  /** With these, `columns` has the one for their flag. */
  readonly checks?: Checks | undefined
}

export interface RowFaults {
  readonly deadLetters: number
  /** Rows, however many checks each has failed. */
  readonly failedChecks: number
}

export class ValueWriter {
  readonly buffers: readonly ColumnBuffer[]
  /** Some value had more fields than the columns. */
  outgrown = false
  readonly faults = { deadLetters: 0, failedChecks: 0 }
  readonly #rules: ValueRules
  readonly #kafka: KafkaColumns<ColumnBuffer>
  readonly #fields: readonly ColumnBuffer[]
  readonly #flag: ColumnBuffer | undefined
  readonly #check: RowCheck | undefined
  readonly #decoders = new Map<ValueCodec, Decoder>()

  constructor(rules: ValueRules, kafka: KafkaColumns<ColumnBuffer>) {
    this.#rules = rules
    this.#kafka = kafka
    this.buffers = rules.columns.map((column) => new ColumnBuffer(column))
    this.#flag = this.buffers.find(({ column }) => isFlag(column))
    this.#fields = this.buffers.filter((buffer) => buffer !== this.#flag)
    this.#check = rules.checks && rowCheck(rules.checks, this.#fields, kafka.timestamp)
  }

  /** How many writer schemas have been used so far. */
  get decoderCount(): number {
    return this.#decoders.size
  }

  /** `header` is the value of the record's schema id header. */
  write(row: number, bytes: Buffer, start: number, end: number, header: Buffer | null): void {
    const isExact = this.#decode(row, bytes, start, end, header)
    if (!isExact) this.#kafka.value.setBytes(row, bytes, start, end)
    if (!this.#check || isSet(this.#kafka.error, row)) return
    const failed = this.#check(row)
    if (failed === '') return
    this.#flag?.setText(row, failed)
    this.faults.failedChecks++
  }

  /** Makes the value a dead letter without reading it. */
  refuse(row: number, bytes: Buffer, start: number, end: number, reason: string): void {
    this.#kafka.value.setBytes(row, bytes, start, end)
    this.#reject(row, reason)
  }

  #decode(row: number, bytes: Buffer, start: number, end: number, header: Buffer | null): boolean {
    const { setting, treatments } = this.#rules
    const frame = frameOf(setting, bytes, start, end, header)
    if (!frame) return this.#decodeUnframed(row, bytes, start, end)
    if (!treatments) return false
    if (typeof frame.schemaId === 'number') this.#kafka.schemaId.setInt(row, frame.schemaId)
    const { codec, reason } = treatments.get(frame.schemaId) ?? { reason: TOO_MANY_SCHEMAS }
    if (!codec) return reason !== undefined && this.#reject(row, reason)

    const decoded = this.#decoder(codec)(bytes, start + frame.prefixBytes, end, row, frame.selector)
    return this.#settle(row, decoded)
  }

  #decodeUnframed(row: number, bytes: Buffer, start: number, end: number): boolean {
    const { setting } = this.#rules
    if (setting === 'registry') return this.#reject(row, NO_FRAME)
    if (!isReadAsJson(setting, bytes, start, end)) return false
    const decoded = this.#decoder(PLAIN_JSON)(bytes, start, end, row)
    // Under `auto`, what is not JSON is just bytes.
    return (typeof decoded === 'string' || setting === 'json') && this.#settle(row, decoded)
  }

  #settle(row: number, decoded: Decoded): boolean {
    if (typeof decoded !== 'string') return this.#reject(row, decoded.reason)
    if (decoded === 'outgrown') this.outgrown = true
    return decoded === 'exact' && !this.#rules.keepsOriginals
  }

  #decoder(codec: ValueCodec): Decoder {
    let decoder = this.#decoders.get(codec)
    if (!decoder) {
      decoder = codec.decoder(this.#fields, this.#kafka.layout)
      this.#decoders.set(codec, decoder)
    }
    return decoder
  }

  #reject(row: number, reason: string): false {
    this.#kafka.error.setText(row, reason.slice(0, MAX_REASON_LENGTH))
    this.faults.deadLetters++
    return false
  }
}
