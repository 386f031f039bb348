// What a value format implements. All of it is synchronous and runs in a thread, with no I/O.
import type { ColumnBuffer } from '../columns/buffer.ts'
import type { ByteSink } from '../columns/bytes.ts'
import type { ShapeField } from '../columns/shape.ts'
import type { Column } from '../columns/types.ts'
import type { ColumnView } from '../columns/view.ts'

/** A type's full name, or a JSON Schema's address. All that lies within it repeats it. */
export const MAX_FULL_NAME_LENGTH = 1000

/** Plain JSON that is stored with the data, so that replay needs no registry. */
export interface WriterSchema {
  /** The format, in the registry's words: `AVRO`, `PROTOBUF` or `JSON`. */
  readonly type: string
  readonly text: string
  /** Everything that it refers to at any depth, each once, and each after what it refers to. */
  readonly references: readonly { readonly name: string; readonly text: string }[]
  /**
   * For Protobuf values with no prefix, and so no message indexes: their message's full name, or
   * its short name if that is unique, or `''` for the file's main message.
   */
  readonly message?: string | undefined
}

/**
 * - `exact`: the encoder gives these bytes back from the columns.
 * - `inexact`: the columns are filled, and the row must keep the original too.
 * - `outgrown`: as `inexact`, but columns from a `survey` of this value would have held more.
 * - a reason: the value is certainly bad. The row's columns and layout have been rolled back.
 */
export type Decoded = 'exact' | 'inexact' | 'outgrown' | { readonly reason: string }

/**
 * Reads a value's body into a row, and does not throw. `selector` is the frame's. It is fastest
 * when many values share one `bytes`.
 */
export type Decoder = (
  bytes: Buffer,
  start: number,
  end: number,
  row: number,
  selector?: Buffer,
) => Decoded

/** Appends the body of a row that was decoded as `exact`. */
export type Encoder = (row: number, sink: ByteSink, selector?: Buffer) => void

/** Learns fields from values. */
export interface Survey {
  see(bytes: Buffer, start: number, end: number, selector?: Buffer): void
  /** To merge into the table's mapping. */
  fields(): readonly ShapeField[]
}

/**
 * One writer schema, parsed. `columns` are the table's value columns, after `fields` were merged
 * into them. `layout` is a binary column in which a format may note how a row was written (key
 * order, separators); rows written alike should get the same bytes, or null.
 */
export interface ValueCodec {
  readonly fields: readonly ShapeField[]
  /** Compiles code, so keep the result for as long as the buffers. */
  decoder(columns: readonly ColumnBuffer[], layout: ColumnBuffer): Decoder
  /** Cheap after the first call: make one for each batch of views. */
  encoder(columns: readonly ColumnView[], layout: ColumnView): Encoder
  /** Only for a format whose fields come from the data. */
  survey?(columns: readonly Column[]): Survey
}

export interface ValueFormat {
  /** Rises when the same columns would give other bytes. Files name the one that they need. */
  readonly encoderVersion: number
  /** Throws `invalid` for a schema that cannot be used: its records are then dead letters. */
  parse(schema: WriterSchema, encoderVersion: number): ValueCodec
}
