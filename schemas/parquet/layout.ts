// The layout of our Parquet files. Other readers follow the footer and never see the additions.
//
//   PAR1 | preamble | row group | its index | row group | its index | … | footer | PAR1
//
// The preamble says where the footer is, so that a key is enough to read a file by ranges. A row
// group and its index make a block, which is read at once and can move to another file as it is.
// The preamble has the footer's checksum, and the footer has those of every block and of its parts.
import { crc32c } from '@node-rs/crc32'
import { IcebridgeError, messageOf } from '../errors.ts'
import { decodeFooter, encodeFooter, type Footer, MAGIC, type RowGroup } from './footer.ts'
import { moveRowGroup, startOf, withRowGroups } from './row-groups.ts'

export const SIGNATURE = Buffer.concat([MAGIC, Buffer.from('ICEB')])
const LAYOUT_VERSION = 1
const VERSION_AT = 8
const FOOTER_POSITION_AT = 12
const FOOTER_BYTES_AT = 20
const FOOTER_CRC_AT = 24
const PREAMBLE_CRC_AT = 28
export const PREAMBLE_BYTES = 32

export const BLOCKS_PROPERTY = 'icebridge.blocks'

/** A part of a file, with the CRC32C of its stored bytes. */
export interface Place {
  readonly position: number
  readonly sizeBytes: number
  readonly crc: number
}

/** Each part has a checksum too, for those who read only some columns, or only the index. */
export interface BlockPlace extends Place {
  readonly chunkCrcs: readonly number[]
  readonly indexCrc: number
}

export interface Block {
  /** Absent only in a file with no rows, as some readers refuse an empty row group. */
  readonly rowGroup: RowGroup | undefined
  readonly pages: Uint8Array
  readonly index: Uint8Array
}

export interface FileBytes {
  readonly chunks: readonly Uint8Array[]
  readonly sizeBytes: number
  readonly footerBytes: number
  readonly rowCount: number
}

/** What goes before and after the blocks. */
export interface FileFrame extends Omit<FileBytes, 'chunks'> {
  readonly preamble: Uint8Array
  readonly footer: Uint8Array
}

/** `template` gives the schema, which every block's pages must have been written with. */
export function assembleFile(
  template: Footer,
  blocks: readonly Block[],
  properties: Readonly<Record<string, string>>,
): FileBytes {
  const measured = blocks.map((block) => ({ ...measure(block), rowGroup: block.rowGroup }))
  const { preamble, footer, ...sizes } = frameFile(template, measured, properties)
  const body = blocks.flatMap((block) => [block.pages, block.index])
  return { ...sizes, chunks: [preamble, ...body, footer] }
}

/** Only for a block that has just been encoded. One that moves keeps the checksums that it has. */
export function measure({ rowGroup, pages, index }: Block): Omit<BlockPlace, 'position'> {
  const chunkCrcs = rowGroup?.columns.map(({ chunk }) =>
    crc32c(pages.subarray(startOf(chunk) - rowGroup.position).subarray(0, chunk.sizeBytes)),
  )
  return {
    sizeBytes: pages.length + index.length,
    crc: crc32c(index, crc32c(pages)),
    chunkCrcs: chunkCrcs ?? [],
    indexCrc: crc32c(index),
  }
}

/** As `assembleFile`, for blocks whose bytes are elsewhere. */
export function frameFile(
  template: Footer,
  blocks: readonly (Pick<Block, 'rowGroup'> & Omit<BlockPlace, 'position'>)[],
  properties: Readonly<Record<string, string>>,
): FileFrame {
  const rowGroups: RowGroup[] = []
  const places: BlockPlace[] = []
  let position = PREAMBLE_BYTES
  for (const { rowGroup, sizeBytes, crc, chunkCrcs, indexCrc } of blocks) {
    if (rowGroup !== undefined) rowGroups.push(moveRowGroup(rowGroup, position))
    places.push({ position, sizeBytes, crc, chunkCrcs, indexCrc })
    position += sizeBytes
  }
  const entries = Object.entries({ ...properties, [BLOCKS_PROPERTY]: JSON.stringify(places) })
  const joined = withRowGroups(template, rowGroups)
  const footer = encodeFooter({
    ...joined,
    properties: entries.map(([key, value]) => ({ key, value })),
  })
  return {
    preamble: encodePreamble({ position, sizeBytes: footer.length, crc: crc32c(footer) }),
    footer,
    sizeBytes: position + footer.length,
    footerBytes: footer.length,
    rowCount: joined.rowCount,
  }
}

function encodePreamble(footer: Place): Buffer {
  const bytes = Buffer.alloc(PREAMBLE_BYTES)
  SIGNATURE.copy(bytes)
  bytes.writeUInt32LE(LAYOUT_VERSION, VERSION_AT)
  bytes.writeBigUInt64LE(BigInt(footer.position), FOOTER_POSITION_AT)
  bytes.writeUInt32LE(footer.sizeBytes, FOOTER_BYTES_AT)
  bytes.writeUInt32LE(footer.crc, FOOTER_CRC_AT)
  bytes.writeUInt32LE(crc32c(bytes.subarray(0, PREAMBLE_CRC_AT)), PREAMBLE_CRC_AT)
  return bytes
}

/** Where the footer is. */
export function decodePreamble(bytes: Buffer): Place {
  checkCrc('preamble', bytes.subarray(0, PREAMBLE_CRC_AT), bytes.readUInt32LE(PREAMBLE_CRC_AT))
  checkVersion('layout', bytes.readUInt32LE(VERSION_AT), LAYOUT_VERSION)
  return {
    position: Number(bytes.readBigUInt64LE(FOOTER_POSITION_AT)),
    sizeBytes: bytes.readUInt32LE(FOOTER_BYTES_AT),
    crc: bytes.readUInt32LE(FOOTER_CRC_AT),
  }
}

export function checkedFooter(bytes: Uint8Array, place: Place): Footer {
  checkCrc('footer', bytes, place.crc)
  return decodeFooter(bytes)
}

export function propertyOf(footer: Footer, key: string): string {
  const value = footer.properties?.find((property) => property.key === key)?.value
  if (value === undefined) throw new IcebridgeError('corrupt', `Its footer lacks ${key}.`)
  return value
}

/** Where the blocks are. Block N holds row group N. */
export function placesOf(footer: Footer): readonly BlockPlace[] {
  return JSON.parse(propertyOf(footer, BLOCKS_PROPERTY))
}

export function checkedBlock(bytes: Uint8Array, place: Place, rowGroup?: RowGroup): Block {
  checkCrc('row group', bytes, place.crc)
  const pageBytes = rowGroup?.sizeBytes ?? 0
  return { rowGroup, pages: bytes.subarray(0, pageBytes), index: bytes.subarray(pageBytes) }
}

export function checkVersion(what: string, found: number, newestKnown: number): void {
  if (found <= newestKnown) return
  throw new IcebridgeError(
    'unavailable',
    `Its ${what} has version ${found}, and this worker reads up to ${newestKnown}. Upgrade it.`,
  )
}

/** Adds the file's name to a failure. One of no known kind came from decoding what it holds. */
export function unreadable(key: string, cause: unknown): IcebridgeError {
  const kind = cause instanceof IcebridgeError ? cause.kind : 'corrupt'
  const remedy = kind === 'corrupt' ? ' Restore it from a backup or an earlier version.' : ''
  return new IcebridgeError(kind, `Cannot read ${key}. ${messageOf(cause)}${remedy}`, { cause })
}

export function checkCrc(what: string, bytes: Uint8Array, expected: number): void {
  if (crc32c(bytes) === expected) return
  throw new IcebridgeError('corrupt', `Its ${what} fails its checksum.`)
}
