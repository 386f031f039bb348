// A column being filled, in Arrow's layout.
import { copyBytes, copyWords } from './bytes.ts'
import { type Column, childrenOf, countColumns, widthOf } from './types.ts'

/**
 * Values are set by index, in rising order, and the last may be set again. An index that is never
 * set is null and costs no work. A struct's fields share its index; the children of a list or map
 * use the index that `addElement` returns. Call only the setter for the column's type.
 */
export class ColumnBuffer {
  readonly column: Column
  readonly children: readonly ColumnBuffer[]
  /** This column and all below it. */
  readonly columnCount: number
  readonly width: number
  readonly isRepeated: boolean
  validity = new Uint8Array(0)
  offsets = new Int32Array(1)
  values = Buffer.alloc(0)
  /** The last index that is null only because its value did not fit, or -1. */
  lostIndex = -1
  #numbers = new DataView(this.values.buffer)
  readonly #hasOffsets: boolean
  #capacity = 0
  /** One past the last index set. `offsets` is right up to and including this index. */
  #length = 0
  /** The bytes or elements so far. */
  #used = 0

  constructor(column: Column) {
    const { type } = column
    this.column = column
    this.children = childrenOf(type).map((child) => new ColumnBuffer(child))
    this.columnCount = countColumns([column])
    this.width = widthOf(type)
    this.isRepeated = typeof type !== 'string' && type.kind !== 'struct'
    this.#hasOffsets = this.isRepeated || type === 'string' || type === 'binary'
  }

  /** Makes a struct not null. */
  setPresent(index: number): void {
    if (index >= this.#capacity) this.#grow(index + 1)
    this.validity[index >> 3] = (this.validity[index >> 3] ?? 0) | (1 << (index & 7))
    this.#length = index + 1
  }

  setBoolean(index: number, value: boolean): void {
    this.setPresent(index)
    const others = (this.values[index >> 3] ?? 0) & ~(1 << (index & 7))
    this.values[index >> 3] = value ? others | (1 << (index & 7)) : others
  }

  /** A 32-bit integer, into an int, date or long column. */
  setInt(index: number, value: number): void {
    this.setPresent(index)
    this.#numbers.setInt32(index * this.width, value, true)
    if (this.width === 8) this.#numbers.setInt32(index * 8 + 4, value >> 31, true)
  }

  /** A long, or a time or timestamp in microseconds, as its two 32-bit halves. */
  setHalves(index: number, low: number, high: number): void {
    this.setPresent(index)
    this.#numbers.setInt32(index * 8, low, true)
    this.#numbers.setInt32(index * 8 + 4, high, true)
  }

  /** As `setHalves`, from a safe integer. */
  setSafeInteger(index: number, value: number): void {
    this.setHalves(index, value | 0, Math.floor(value / 2 ** 32))
  }

  setLong(index: number, value: bigint): void {
    this.setPresent(index)
    this.#numbers.setBigInt64(index * 8, value, true)
  }

  /** Into a float or double column. */
  setFloat(index: number, value: number): void {
    this.setPresent(index)
    if (this.width === 4) this.#numbers.setFloat32(index * 4, value, true)
    else this.#numbers.setFloat64(index * 8, value, true)
  }

  /** A decimal whose unscaled value is a safe integer. */
  setSmallDecimal(index: number, unscaled: number): void {
    this.setPresent(index)
    const sign = unscaled < 0 ? -1 : 0
    this.#numbers.setInt32(index * 16, unscaled | 0, true)
    this.#numbers.setInt32(index * 16 + 4, Math.floor(unscaled / 2 ** 32), true)
    this.#numbers.setInt32(index * 16 + 8, sign, true)
    this.#numbers.setInt32(index * 16 + 12, sign, true)
  }

  /** `width` bytes: a fixed, a uuid, or a decimal's unscaled value, little-endian. */
  setFixed(index: number, source: Uint8Array, start: number): void {
    this.setPresent(index)
    copyBytes(source, start, start + this.width, this.values, index * this.width)
  }

  /** A string column must be given valid UTF-8. */
  setBytes(index: number, source: Uint8Array, start: number, end: number): void {
    const position = this.#allocate(index, end - start)
    copyBytes(source, start, end, this.values, position)
  }

  /** As `setBytes`, for short text. Says whether it was all ASCII, and so needs no other check. */
  setWords(index: number, source: DataView, start: number, end: number): boolean {
    const position = this.#allocate(index, end - start)
    return copyWords(source, start, end, this.#numbers, position)
  }

  setText(index: number, text: string): void {
    const position = this.#allocate(index, Buffer.byteLength(text))
    this.values.write(text, position)
  }

  /** Leaves the index null, for a value that the column cannot hold. */
  lose(index: number): void {
    this.lostIndex = index
  }

  /** Makes a list or map not null. It keeps the elements that it already has at this index. */
  openList(index: number): void {
    if (index >= this.#capacity) this.#grow(index + 1)
    for (let next = this.#length; next <= index; next++) this.offsets[next + 1] = this.#used
    this.setPresent(index)
  }

  /** Adds an element to the list or map last opened, and returns the index for its children. */
  addElement(): number {
    this.offsets[this.#length] = ++this.#used
    return this.#used - 1
  }

  /** Forgets everything from this index on: a half-written row, or with 0 a whole row group. */
  truncate(length: number): void {
    if (this.lostIndex >= length) this.lostIndex = -1
    if (length < this.#length) {
      this.validity.fill(0, (length >> 3) + 1, (this.#length + 7) >> 3)
      this.validity[length >> 3] = (this.validity[length >> 3] ?? 0) & ((1 << (length & 7)) - 1)
      this.#length = length
      this.#used = this.offsets[length] ?? 0
    }
    for (const child of this.children) child.truncate(this.childLength(length))
  }

  /** Makes the arrays whole for this many values, the unset ones being null. */
  pad(length: number): void {
    if (length > this.#capacity) this.#grow(length)
    if (this.#hasOffsets) this.offsets.fill(this.#used, this.#length + 1, length + 1)
  }

  childLength(length: number): number {
    return this.isRepeated ? this.#used : length
  }

  /** About what this many values take as Arrow data. It visits every column below. */
  sizeBytes(length: number): number {
    let sum = length * (this.#hasOffsets ? 4 : this.width) + (length >> 3)
    for (const child of this.children) sum += child.sizeBytes(this.childLength(length))
    return this.isRepeated ? sum : sum + this.#used
  }

  #allocate(index: number, sizeBytes: number): number {
    if (index !== this.#length) this.openList(index)
    const position = this.offsets[index] ?? 0
    this.setPresent(index)
    this.#used = position + sizeBytes
    this.offsets[index + 1] = this.#used
    if (this.#used > this.values.length) this.#resize(Math.max(this.#used, this.values.length * 2))
    return position
  }

  #grow(length: number): void {
    this.#capacity = Math.ceil(Math.max(length, this.#capacity * 2) / 64) * 64
    const validity = new Uint8Array(this.#capacity / 8)
    validity.set(this.validity)
    this.validity = validity
    if (this.#hasOffsets) {
      const offsets = new Int32Array(this.#capacity + 1)
      offsets.set(this.offsets)
      this.offsets = offsets
    } else if (this.children.length === 0) {
      this.#resize(this.#capacity * this.width || this.#capacity / 8)
    }
  }

  #resize(sizeBytes: number): void {
    const values = Buffer.from(new ArrayBuffer(sizeBytes))
    values.set(this.values)
    this.values = values
    this.#numbers = new DataView(values.buffer)
  }
}
