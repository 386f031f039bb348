// Checks some columns of a table's file, whoever wrote it. Only our own files have checksums.
import { crc32c } from '@node-rs/crc32'
import { IcebridgeError } from '../errors.ts'
import { decodeFooter, type Footer } from './footer.ts'
import {
  BLOCKS_PROPERTY,
  checkedFooter,
  decodePreamble,
  PREAMBLE_BYTES,
  placesOf,
  SIGNATURE,
} from './layout.ts'
import { startOf } from './row-groups.ts'

export interface FileEnds {
  /** The first `PREAMBLE_BYTES`. */
  readonly start: Uint8Array
  /** Enough to hold the footer. */
  readonly end: Uint8Array
}

export interface ChunkSum {
  readonly column: string
  readonly sizeBytes: number
  readonly crc: number
}

export interface OpenedFile {
  readonly footer: Footer
  /** For the chunks that `part` has kept of the footer, in their order. None for another's file. */
  sumsOf(part: Footer): ChunkSum[]
}

/** Either end tells that a file is ours, so that damage to one does not turn the checks off. */
export function openFile({ start, end }: FileEnds): OpenedFile {
  if (!SIGNATURE.equals(start.subarray(0, SIGNATURE.length))) {
    const footer = decodeFooter(end)
    if (!followsPreamble(footer)) return { footer, sumsOf: () => [] }
  }
  const place = decodePreamble(Buffer.from(start))
  const footer = checkedFooter(end.subarray(-place.sizeBytes), place)
  const sums = new Map<number, ChunkSum>()
  for (const [group, { chunkCrcs }] of placesOf(footer).entries()) {
    for (const [leaf, { chunk }] of footer.rowGroups[group]?.columns.entries() ?? []) {
      const { path, sizeBytes } = chunk
      sums.set(startOf(chunk), {
        column: path.join('.'),
        sizeBytes,
        crc: chunkCrcs[leaf] as number,
      })
    }
  }
  return {
    footer,
    sumsOf: ({ rowGroups }) =>
      rowGroups.flatMap(({ columns }) =>
        columns.map(({ chunk }) => sums.get(startOf(chunk)) as ChunkSum),
      ),
  }
}

/** An engine that rewrites a file may keep its properties, but leaves no room for a preamble. */
function followsPreamble({ properties = [], rowGroups }: Footer): boolean {
  return (
    rowGroups[0]?.position === PREAMBLE_BYTES &&
    properties.some(({ key }) => key === BLOCKS_PROPERTY)
  )
}

/** Takes the chunks back to back, in pieces of any size, and throws at the end of a damaged one. */
export function chunkChecker(sums: readonly ChunkSum[]): (piece: Uint8Array) => void {
  let index = 0
  let seenBytes = 0
  let crc = 0
  return (piece) => {
    for (let at = 0, sum = sums[index]; sum && at < piece.length; sum = sums[index]) {
      const bytes = piece.subarray(at, at + sum.sizeBytes - seenBytes)
      crc = crc32c(bytes, crc)
      at += bytes.length
      seenBytes += bytes.length
      if (seenBytes < sum.sizeBytes) return
      if (crc !== sum.crc) {
        throw new IcebridgeError('corrupt', `Its column ${sum.column} fails its checksum.`)
      }
      index++
      seenBytes = 0
      crc = 0
    }
  }
}
