// The latest offset of each key, in a fixed amount of memory that can move between threads.
//
// A key is known by 128 bits of a SHA-256 over a random salt, its partition and its bytes. So no
// producer can make two keys collide, and chance does it in one pass of 10^24.
import { hash, randomFillSync } from 'node:crypto'

const DIGEST_WORDS = 4
/** A digest, and then its offset plus one as a double, which is zero in a free slot. */
const SLOT_WORDS = DIGEST_WORDS + 2
const SLOT_BYTES = SLOT_WORDS * 4
const MAX_LOAD = 0.8
const SALT_BYTES = 16
const PREFIX_BYTES = SALT_BYTES + 4
const USUAL_KEY_BYTES = 1024

export interface KeyMemory {
  readonly salt: Uint8Array
  readonly slots: ArrayBuffer
  /** How many more keys it takes. */
  room: number
}

/** For up to `keyCount` keys, or as many as fit in `maxBytes`, and one at least. */
export function keyMemory(keyCount: number, maxBytes: number): KeyMemory {
  const room = Math.max(1, Math.min(keyCount, Math.floor((maxBytes / SLOT_BYTES) * MAX_LOAD)))
  const slots = new ArrayBuffer(Math.ceil(room / MAX_LOAD) * SLOT_BYTES)
  return { salt: randomFillSync(new Uint8Array(SALT_BYTES)), slots, room }
}

export class LatestOffsets {
  readonly #memory: KeyMemory
  readonly #words: Int32Array
  readonly #doubles: Float64Array
  readonly #digest = new Int32Array(DIGEST_WORDS)
  #message = Buffer.alloc(PREFIX_BYTES + USUAL_KEY_BYTES)

  constructor(memory: KeyMemory) {
    this.#memory = memory
    this.#words = new Int32Array(memory.slots)
    this.#doubles = new Float64Array(memory.slots)
    this.#message.set(memory.salt)
  }

  /** False, with nothing changed, if the key is new and there is no room. */
  set(partition: number, key: Uint8Array, offset: number): boolean {
    const slot = this.#slotOf(partition, key)
    if (this.#doubles[offsetAt(slot)] === 0) {
      if (this.#memory.room === 0) return false
      this.#memory.room--
      this.#words.set(this.#digest, slot)
    }
    this.#doubles[offsetAt(slot)] = offset + 1
    return true
  }

  /** -1 for a key that was never set. */
  get(partition: number, key: Uint8Array): number {
    return (this.#doubles[offsetAt(this.#slotOf(partition, key))] ?? 0) - 1
  }

  /** The first word of the key's slot, or of the free one where it would go. */
  #slotOf(partition: number, key: Uint8Array): number {
    const words = this.#words
    const digest = this.#digestOf(partition, key)
    let slot = (((digest[0] ?? 0) >>> 0) % (words.length / SLOT_WORDS)) * SLOT_WORDS
    while (this.#doubles[offsetAt(slot)] !== 0) {
      let same = 0
      while (same < DIGEST_WORDS && words[slot + same] === digest[same]) same++
      if (same === DIGEST_WORDS) break
      slot = (slot + SLOT_WORDS) % words.length
    }
    return slot
  }

  #digestOf(partition: number, key: Uint8Array): Int32Array {
    const sizeBytes = PREFIX_BYTES + key.length
    if (sizeBytes > this.#message.length) this.#message = Buffer.concat([this.#message], sizeBytes)
    this.#message.writeInt32BE(partition, SALT_BYTES)
    this.#message.set(key, PREFIX_BYTES)
    // A string is much cheaper to make than a Buffer.
    const text = hash('sha256', this.#message.subarray(0, sizeBytes), 'binary')
    for (let word = 0, at = 0; word < DIGEST_WORDS; word++, at += 4) {
      const high = (text.charCodeAt(at) << 8) | text.charCodeAt(at + 1)
      this.#digest[word] = (high << 16) | (text.charCodeAt(at + 2) << 8) | text.charCodeAt(at + 3)
    }
    return this.#digest
  }
}

function offsetAt(slot: number): number {
  return (slot + DIGEST_WORDS) / 2
}
