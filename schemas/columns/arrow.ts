// Column buffers to Arrow data, and Arrow data to column views, both with no copy.
import * as arrow from 'apache-arrow'
import { IcebridgeError } from '../errors.ts'
import type { ColumnBuffer } from './buffer.ts'
import { type Column, type ColumnType, childrenOf, decimalOf, widthOf } from './types.ts'
import { ColumnView } from './view.ts'

const FIELD_ID = 'PARQUET:field_id'
const NO_BYTES = new Uint8Array(0)
const NO_OFFSETS = new Int32Array(0)

function arrowField(column: Column): arrow.Field {
  const metadata = new Map([[FIELD_ID, String(column.id)]])
  return new arrow.Field(column.name, arrowType(column.type), !column.required, metadata)
}

function arrowType(type: ColumnType): arrow.DataType {
  if (typeof type !== 'string') {
    if (type.kind === 'list') return new arrow.List(arrowField(type.element))
    const struct = new arrow.Struct(childrenOf(type).map(arrowField))
    if (type.kind === 'struct') return struct
    return new arrow.Map_(new arrow.Field('entries', struct, false))
  }
  const decimal = decimalOf(type)
  if (decimal) return new arrow.Decimal(decimal.scale, decimal.precision, 128)
  if (type.startsWith('fixed')) return new arrow.FixedSizeBinary(widthOf(type))
  return PRIMITIVES[type as keyof typeof PRIMITIVES]
}

const PRIMITIVES = {
  boolean: new arrow.Bool(),
  int: new arrow.Int32(),
  long: new arrow.Int64(),
  float: new arrow.Float32(),
  double: new arrow.Float64(),
  date: new arrow.DateDay(),
  time: new arrow.TimeMicrosecond(),
  timestamp: new arrow.TimestampMicrosecond(),
  timestamptz: new arrow.TimestampMicrosecond('UTC'),
  string: new arrow.Utf8(),
  uuid: new arrow.FixedSizeBinary(16),
  binary: new arrow.Binary(),
}

/** The batch shares the buffers' memory: use it up before changing them. */
export function toRecordBatch(buffers: readonly ColumnBuffer[], rows: number): arrow.RecordBatch {
  const schema = new arrow.Schema(buffers.map(({ column }) => arrowField(column)))
  return new arrow.RecordBatch(schema, structData(new arrow.Struct(schema.fields), buffers, rows))
}

function structData(
  type: arrow.Struct,
  buffers: readonly ColumnBuffer[],
  length: number,
): arrow.Data<arrow.Struct> {
  const children = buffers.map((buffer) => toData(buffer, length))
  return arrow.makeData({ type, length, nullCount: 0, children })
}

function toData(buffer: ColumnBuffer, length: number): arrow.Data {
  buffer.pad(length)
  const type = arrowType(buffer.column.type)
  const nullBitmap = buffer.validity.subarray(0, (length + 7) >> 3)
  const common = { length, nullBitmap, nullCount: length - countBits(nullBitmap) }
  const valueOffsets = buffer.offsets.subarray(0, length + 1)
  const childLength = buffer.childLength(length)
  if (arrow.DataType.isMap(type)) {
    const child = structData(type.childType, buffer.children, childLength)
    return arrow.makeData({ ...common, type, valueOffsets, child })
  }
  const children = buffer.children.map((child) => toData(child, childLength))
  if (arrow.DataType.isStruct(type)) return arrow.makeData({ ...common, type, children })
  const [child] = children
  if (child) return arrow.makeData({ ...common, type: type as arrow.List, valueOffsets, child })
  const data = buffer.width > 0 ? buffer.values.subarray(0, length * buffer.width) : buffer.values
  // Every primitive is built from these same properties, which the overloads cannot express.
  return arrow.makeData({ ...common, type: type as arrow.Binary, valueOffsets, data })
}

function countBits(bitmap: Uint8Array): number {
  let count = 0
  for (const byte of bitmap) {
    const pairs = byte - ((byte >> 1) & 0x55)
    const nibbles = (pairs & 0x33) + ((pairs >> 2) & 0x33)
    count += (nibbles + (nibbles >> 4)) & 0x0f
  }
  return count
}

/**
 * One view for each of `columns`, found by name. A column that the batch lacks is all null, and one
 * that has since been widened is converted.
 */
export function viewsOf(batch: arrow.RecordBatch, columns: readonly Column[]): ColumnView[] {
  return fieldViews(batch.data, columns)
}

function fieldViews(struct: arrow.Data | undefined, columns: readonly Column[]): ColumnView[] {
  const fields: arrow.Field[] = struct?.type.children ?? []
  const byName = new Map(fields.map((field, index) => [field.name, struct?.children[index]]))
  return columns.map((column) => toView(byName.get(column.name), column))
}

function toView(data: arrow.Data | undefined, column: Column): ColumnView {
  const children = childViews(data, column.type)
  if (!data) {
    const nothing = { validity: NO_BYTES, offsets: NO_OFFSETS, values: NO_BYTES }
    return new ColumnView(column, nothing, children)
  }
  if (data.offset !== 0 || data.type.typeId !== arrowType(column.type).typeId) {
    const message = `The column ${column.name} was read as ${data.type}, or as a slice.`
    throw new IcebridgeError('corrupt', message)
  }
  const values: ArrayBufferView = widened(data.values, column.type) ?? NO_BYTES
  const arrays = {
    validity: data.nullCount > 0 ? data.nullBitmap : undefined,
    offsets: data.valueOffsets ?? NO_OFFSETS,
    values: new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
  }
  return new ColumnView(column, arrays, children)
}

/** A decimal needs nothing: it has 16 bytes whatever its precision. */
function widened(values: ArrayBufferView | undefined, type: ColumnType): typeof values {
  if (type === 'long' && values instanceof Int32Array) return BigInt64Array.from(values, BigInt)
  if (type === 'double' && values instanceof Float32Array) return Float64Array.from(values)
  return values
}

function childViews(data: arrow.Data | undefined, type: ColumnType): ColumnView[] {
  if (typeof type === 'string') return []
  if (type.kind === 'struct') return fieldViews(data, type.fields)
  const parent = type.kind === 'map' ? data?.children[0] : data
  return childrenOf(type).map((child, index) => toView(parent?.children[index], child))
}
