// Reads Protobuf's wire format, and notices what the encoder would write in another way.
import { Cursor } from '../cursor.ts'
import { Wire } from './wire.ts'

const MAX_VALUE_DEPTH = 500

export class ProtobufReader extends Cursor {
  /** The halves of the number last read. */
  low = 0
  high = 0

  varint(): void {
    let byte = this.byte()
    let low = byte & 0x7f
    let high = 0
    for (let shift = 7; byte >= 0x80; shift += 7) {
      byte = this.byte()
      if (shift === 63 && byte > 1) this.fail('The value holds a number of more than 64 bits.')
      if (byte === 0) this.exact = false
      const bits = byte & 0x7f
      if (shift < 32) low |= bits << shift
      if (shift >= 28) high |= shift === 28 ? bits >> 4 : bits << (shift - 32)
    }
    this.low = low
    this.high = high
  }

  /** A tag or a length. */
  unsigned(): number {
    const first = this.byte()
    if (first < 0x80) return first
    this.position--
    this.varint()
    if (this.high !== 0) this.fail('The value holds a tag or a length of more than 32 bits.')
    return this.low >>> 0
  }

  /** Takes a string or bytes, and returns where it starts. */
  sized(): number {
    return this.take(this.unsigned())
  }

  /** Narrows the reader to the message or packed run after `tag`, and returns the end before. */
  open(tag: number): number {
    const { end, position } = this
    const isGroup = (tag & 7) === Wire.startGroup
    const start = isGroup ? position : this.sized()
    this.end = isGroup ? this.#skipGroup(tag, 0) : this.position
    this.position = start
    return end
  }

  close(tag: number, outerEnd: number): void {
    this.end = outerEnd
    if ((tag & 7) === Wire.startGroup) this.varint()
  }

  /** Steps over a field that has no column. */
  drop(tag: number): void {
    this.exact = false
    this.skip(tag)
  }

  skip(tag: number, depth = 0): void {
    if (tag < 8) this.fail('The value holds a field with the number 0.')
    const wire = tag & 7
    if (wire === Wire.varint) this.varint()
    else if (wire === Wire.sized) this.sized()
    else if (wire === Wire.fixed64) this.take(8)
    else if (wire === Wire.fixed32) this.take(4)
    else if (wire === Wire.startGroup) this.#skipGroup(tag, depth + 1)
    else this.fail('The value holds a field of no known wire type.')
  }

  checkDepth(depth: number): void {
    if (depth > MAX_VALUE_DEPTH) this.fail(`The value nests over ${MAX_VALUE_DEPTH} levels deep.`)
  }

  /** Returns where the group's closing tag starts. */
  #skipGroup(startTag: number, depth: number): number {
    this.checkDepth(depth)
    for (;;) {
      this.spend(1)
      const { position } = this
      const tag = this.unsigned()
      if (tag === startTag + 1) return position
      this.skip(tag, depth)
    }
  }
}
