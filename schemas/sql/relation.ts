// A stream, changelog or table, as SQL's catalog stores it.
import type { SqlColumn, SqlType } from './types.ts'

/** `registry` is whatever names its schema: Avro, Protobuf or JSON Schema. */
export type ValueEncoding = 'json' | 'registry' | 'primitive'

export interface Relation {
  readonly version: 1
  readonly name: string
  readonly kind: 'stream' | 'changelog' | 'table'
  readonly topic: string
  readonly columns: readonly SqlColumn[]
  readonly valueEncoding: ValueEncoding
  readonly key?: { readonly encoding: ValueEncoding; readonly type: SqlType } | undefined
  /** Empty unless it is a changelog. */
  readonly primaryKey: readonly string[]
  /** The column that holds event time. Without one, it is the record's timestamp. */
  readonly timestamp?: string | undefined
  /** How far out of order a partition's rows may be. */
  readonly latenessMs: number
  /** How long a partition that has been read to its end is waited for. */
  readonly idleMs: number
  /** Only for what a continuous query writes. */
  readonly query?: Query | undefined
  /** The statement that made it. */
  readonly text: string
}

export interface Query {
  /** Random, so that a query which is made again shares nothing with the old one. */
  readonly id: string
  /** What follows `AS`, as it was typed. */
  readonly select: string
  /** The relations that it reads, its stream first. */
  readonly inputs: readonly string[]
  readonly outputTopicId: string
  /** `NS.NAME` of the output topic's Iceberg table. */
  readonly table: string
}
