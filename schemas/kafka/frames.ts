// Cuts a byte stream into Kafka's size-prefixed frames.

import { IcebridgeError } from '../errors.ts'

const PREFIX_BYTES = 4
/** One full read of a socket, 64 KiB, vouches for a frame of 4 MiB. */
const MAX_HELD_PER_RECEIVED_BYTE = 64

/** The prefix to write before a frame that is relayed as it came. */
export function sizePrefix(sizeBytes: number): Buffer {
  const prefix = Buffer.allocUnsafe(PREFIX_BYTES)
  prefix.writeInt32BE(sizeBytes)
  return prefix
}

/**
 * A frame that lies within one chunk is a view of it. Any other is copied into a buffer of its own,
 * which takes the size that the prefix claims only when enough bytes have come to vouch for it.
 */
export class FrameSplitter {
  /** A change applies to the frames that have not begun. */
  maxFrameBytes: number
  #prefix = 0
  #prefixBytes = 0
  #partial: Buffer | undefined
  #filledBytes = 0

  constructor(maxFrameBytes: number) {
    this.maxFrameBytes = maxFrameBytes
  }

  /** The bytes received of a frame that is not complete yet. */
  get pendingBytes(): number {
    return this.#prefixBytes + this.#filledBytes
  }

  /** The frames that `chunk` completes, without their prefixes. Once it throws, close the stream. */
  push(chunk: Buffer): Buffer[] {
    const frames: Buffer[] = []
    let position = 0
    while (position < chunk.length) {
      if (this.#partial === undefined) {
        position = this.#readPrefix(chunk, position)
        if (this.#prefixBytes < PREFIX_BYTES) break
        this.#partial = chunk.subarray(position, position + this.#checkedSize())
        this.#filledBytes = this.#partial.length
        position += this.#filledBytes
      } else {
        this.#partial = this.#withRoom(this.#partial, chunk.length - position)
        const copiedBytes = chunk.copy(this.#partial, this.#filledBytes, position)
        this.#filledBytes += copiedBytes
        position += copiedBytes
      }
      if (this.#filledBytes === this.#prefix) {
        frames.push(this.#partial)
        this.#reset()
      }
    }
    return frames
  }

  /** A frame's first piece is a view with no room to spare, so a chunk is never written to. */
  #withRoom(partial: Buffer, moreBytes: number): Buffer {
    const receivedBytes = Math.min(this.#filledBytes + moreBytes, this.#prefix)
    if (receivedBytes <= partial.length) return partial
    const isVouchedFor = receivedBytes * MAX_HELD_PER_RECEIVED_BYTE >= this.#prefix
    const larger = Buffer.allocUnsafe(isVouchedFor ? this.#prefix : 2 * receivedBytes)
    partial.copy(larger, 0, 0, this.#filledBytes)
    return larger
  }

  #readPrefix(chunk: Buffer, start: number): number {
    let position = start
    for (; this.#prefixBytes < PREFIX_BYTES && position < chunk.length; this.#prefixBytes++) {
      this.#prefix = (this.#prefix << 8) | chunk.readUInt8(position++)
    }
    return position
  }

  #checkedSize(): number {
    if (this.#prefix >= 0 && this.#prefix <= this.maxFrameBytes) return this.#prefix
    throw new IcebridgeError(
      'invalid',
      `A Kafka frame claims ${this.#prefix} bytes, and the limit is ${this.maxFrameBytes}.`,
    )
  }

  #reset(): void {
    this.#prefix = 0
    this.#prefixBytes = 0
    this.#partial = undefined
    this.#filledBytes = 0
  }
}
