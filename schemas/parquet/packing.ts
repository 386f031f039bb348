// Closes the gaps between a file's column chunks, so that only some of them need to be read.
import type { Chunk, Footer } from './footer.ts'
import { mapChunks, startOf } from './row-groups.ts'

export interface Packed {
  /** Of the original file. */
  readonly ranges: readonly { readonly position: number; readonly sizeBytes: number }[]
  /** Describes the ranges' bytes, back to back. */
  readonly footer: Footer
}

/** `start` must be above 0, since a dictionary at 0 means that there is none. */
export function packChunks(footer: Footer, start: number): Packed {
  const ranges: { position: number; sizeBytes: number }[] = []
  let end = start
  const move = (chunk: Chunk): Chunk => {
    const position = startOf(chunk)
    const shift = end - position
    const last = ranges.at(-1)
    if (last && last.position + last.sizeBytes === position) last.sizeBytes += chunk.sizeBytes
    else ranges.push({ position, sizeBytes: chunk.sizeBytes })
    end += chunk.sizeBytes
    const dictionaryPosition = chunk.dictionaryPosition ? position + shift : undefined
    return { ...chunk, dataPosition: chunk.dataPosition + shift, dictionaryPosition }
  }
  const rowGroups = footer.rowGroups.map((group) => {
    const position = end
    return { ...mapChunks(group, move), position, sizeBytes: end - position }
  })
  return { ranges, footer: { ...footer, rowGroups } }
}
