// Fills column buffers from the rows of other files, so that a merge never decodes a value anew.
import { ColumnBuffer } from '../columns/buffer.ts'
import type { Column } from '../columns/types.ts'
import type { ColumnView } from '../columns/view.ts'
import type { RecordCursor } from '../kafka/record-cursor.ts'
import { childOf, mapKafkaColumns, tableColumns } from '../rows/kafka-columns.ts'

/** Where the rows of a batch are. */
export interface Origin {
  /** One for each of the copier's columns. */
  readonly views: readonly ColumnView[]
  readonly firstRow: number
  /** Each record's distance from `firstRow`, if a cleaning has removed some between them. */
  readonly places?: readonly number[]
  /** False if the batch's records were kept as they came. */
  readonly isPlain: boolean
  /** The new file could not encode these rows, so each also gets its value's bytes. */
  readonly keepsOriginals: boolean
}

const KAFKA = mapKafkaColumns((column) => column)

export class RowCopier {
  readonly buffers: readonly ColumnBuffer[]
  rowCount = 0
  /** Of the batch to be added next. */
  origin: Origin = { views: [], firstRow: 0, isPlain: true, keepsOriginals: false }
  readonly #originals: ColumnBuffer

  constructor(valueColumns: readonly Column[]) {
    const columns = tableColumns(valueColumns)
    this.buffers = columns.map((column) => new ColumnBuffer(column))
    this.#originals = childOf({ children: this.buffers }, columns.indexOf(KAFKA.value))
  }

  addBatch(_partition: number, cursor: RecordCursor): boolean {
    const { views, firstRow, places, isPlain, keepsOriginals } = this.origin
    const { recordCount } = cursor.header
    for (const [column, buffer] of this.buffers.entries()) {
      if (keepsOriginals && buffer === this.#originals) {
        this.#copyOriginals(cursor)
        continue
      }
      const view = childOf({ children: views }, column)
      for (let row = 0; row < recordCount; row++) {
        copyValue(view, firstRow + (places?.[row] ?? row), buffer, this.rowCount + row)
      }
    }
    this.rowCount += recordCount
    return isPlain
  }

  sizeBytes(): number {
    return this.buffers.reduce((sum, buffer) => sum + buffer.sizeBytes(this.rowCount), 0)
  }

  clear(): void {
    for (const buffer of this.buffers) buffer.truncate(0)
    this.rowCount = 0
  }

  #copyOriginals(cursor: RecordCursor): void {
    for (let row = this.rowCount; cursor.next(); row++) {
      const { buffer, valueStart, valueLength } = cursor
      if (valueLength < 0) continue
      this.#originals.setBytes(row, buffer, valueStart, valueStart + valueLength)
    }
  }
}

/** Numbers are copied as bits, which keeps the payload of a NaN. */
export function copyValue(view: ColumnView, from: number, buffer: ColumnBuffer, to: number): void {
  if (!view.has(from)) return
  if (buffer.isRepeated) {
    buffer.openList(to)
    for (let element = view.start(from); element < view.end(from); element++) {
      copyChildren(view, element, buffer, buffer.addElement())
    }
  } else if (buffer.children.length > 0) {
    buffer.setPresent(to)
    copyChildren(view, from, buffer, to)
  } else if (buffer.width === 4) buffer.setInt(to, view.int(from))
  else if (buffer.width === 8) buffer.setHalves(to, view.int(from), view.high(from))
  else if (buffer.width > 0) buffer.setFixed(to, view.values, from * buffer.width)
  else if (buffer.column.type === 'boolean') buffer.setBoolean(to, view.boolean(from))
  else buffer.setBytes(to, view.values, view.start(from), view.end(from))
}

function copyChildren(view: ColumnView, from: number, buffer: ColumnBuffer, to: number): void {
  for (let child = 0; child < buffer.children.length; child++) {
    copyValue(childOf(view, child), from, childOf(buffer, child), to)
  }
}
