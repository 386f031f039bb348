// The WAL object: a header that lists its sections, then each section's batches, back to back.
// The log reads by byte range, and needs the header only to check mirrored batches. With it, an
// object can be understood without the database. Integers are big-endian.
//
//   magic "IWAL" | version u16 | header size u32 | created ms i64 | section count u32
//   per section:   topic id size u8 | topic id | partition i32 | kind u8
//                  | position u32 | size u32 | CRC32C of the section u32
//   CRC32C of the header so far u32
//
// Every version must keep the first three fields and the last, which tell a newer one from damage.
import { crc32c } from '@node-rs/crc32'
import { IcebridgeError } from '../errors.ts'

/** Produced batches have no offsets yet, and the commit may have refused some of them. */
const KINDS = ['produced', 'mirrored'] as const

export interface WalSection {
  readonly topicId: string
  readonly partition: number
  readonly kind: (typeof KINDS)[number]
  readonly chunks: readonly Buffer[]
}

export interface WalSectionEntry extends Omit<WalSection, 'chunks'> {
  readonly position: number
  readonly sizeBytes: number
  readonly crc: number
}

export interface WalHeader {
  readonly createdMs: number
  readonly sections: readonly WalSectionEntry[]
}

export interface WalObject {
  /** The header, then the sections' own chunks, not copies of them. */
  readonly chunks: readonly Buffer[]
  /** Where each section starts. */
  readonly positions: readonly number[]
  readonly sizeBytes: number
}

const MAGIC = 'IWAL'
const VERSION = 1
const PREAMBLE_BYTES = 22
const ENTRY_BYTES = 18
const CRC_BYTES = 4

export function encodeWalObject(sections: readonly WalSection[], createdMs: number): WalObject {
  const headerBytes = sections.reduce(
    (sum, { topicId }) => sum + ENTRY_BYTES + Buffer.byteLength(topicId),
    PREAMBLE_BYTES + CRC_BYTES,
  )
  const header = Buffer.allocUnsafe(headerBytes)
  let at = header.write(MAGIC)
  at = header.writeUInt16BE(VERSION, at)
  at = header.writeUInt32BE(headerBytes, at)
  at = header.writeBigInt64BE(BigInt(createdMs), at)
  at = header.writeUInt32BE(sections.length, at)

  const chunks: Buffer[] = [header]
  const positions: number[] = []
  let end = headerBytes
  for (const section of sections) {
    const position = end
    let crc = 0
    for (const chunk of section.chunks) {
      chunks.push(chunk)
      crc = crc32c(chunk, crc)
      end += chunk.length
    }
    positions.push(position)
    at = header.writeUInt8(Buffer.byteLength(section.topicId), at)
    at += header.write(section.topicId, at)
    at = header.writeInt32BE(section.partition, at)
    at = header.writeUInt8(KINDS.indexOf(section.kind), at)
    at = header.writeUInt32BE(position, at)
    at = header.writeUInt32BE(end - position, at)
    at = header.writeUInt32BE(crc, at)
  }
  header.writeUInt32BE(crc32c(header.subarray(0, at)), at)
  return { chunks, positions, sizeBytes: end }
}

function corrupt(reason: string): IcebridgeError {
  return new IcebridgeError('corrupt', `The WAL object ${reason}.`)
}

/** What the start of an object claims, before any check. */
export function walHeaderBytes(start: Buffer): number {
  return start.length < PREAMBLE_BYTES ? 0 : start.readUInt32BE(6)
}

function checkedHeader(object: Buffer): Buffer {
  if (object.length < PREAMBLE_BYTES || object.toString('latin1', 0, MAGIC.length) !== MAGIC) {
    throw corrupt(`does not begin with ${MAGIC}`)
  }
  const crcAt = walHeaderBytes(object) - CRC_BYTES
  if (crcAt < PREAMBLE_BYTES || crcAt + CRC_BYTES > object.length) throw corrupt('is cut short')
  const header = object.subarray(0, crcAt)
  if (crc32c(header) !== object.readUInt32BE(crcAt)) throw corrupt('has a damaged header')
  const version = object.readUInt16BE(4)
  if (version !== VERSION) {
    const message = `The WAL object has version ${version}, and this release reads ${VERSION}. Upgrade it.`
    throw new IcebridgeError('invalid', message)
  }
  return header
}

/** Needs only the start of the object. */
export function decodeWalHeader(object: Buffer): WalHeader {
  const header = checkedHeader(object)
  const sections: WalSectionEntry[] = []
  for (let at = PREAMBLE_BYTES; at < header.length; ) {
    const idEnd = at + 1 + header.readUInt8(at)
    const kind = KINDS[header[idEnd + 4] ?? -1]
    const entryEnd = idEnd + ENTRY_BYTES - 1
    if (kind === undefined || entryEnd > header.length) throw corrupt('lists a malformed section')
    sections.push({
      topicId: header.toString('utf8', at + 1, idEnd),
      partition: header.readInt32BE(idEnd),
      kind,
      position: header.readUInt32BE(idEnd + 5),
      sizeBytes: header.readUInt32BE(idEnd + 9),
      crc: header.readUInt32BE(idEnd + 13),
    })
    at = entryEnd
  }
  if (sections.length !== header.readUInt32BE(18)) throw corrupt('miscounts its sections')
  return { createdMs: Number(header.readBigInt64BE(10)), sections }
}

/** A view of the section's batches, checked against its CRC. */
export function readWalSection(object: Buffer, entry: WalSectionEntry): Buffer {
  const bytes = object.subarray(entry.position, entry.position + entry.sizeBytes)
  if (bytes.length === entry.sizeBytes && crc32c(bytes) === entry.crc) return bytes
  throw corrupt(`is damaged in partition ${entry.partition} of topic ${entry.topicId}`)
}
