// Moves row groups between files without decoding their pages.
import { type Chunk, encodeFooter, type Footer, MAGIC, type RowGroup } from './footer.ts'

/** Some writers give a chunk that has no dictionary one at 0. */
export function startOf(chunk: Chunk): number {
  return chunk.dictionaryPosition || chunk.dataPosition
}

export function mapChunks(
  group: RowGroup,
  change: (chunk: Chunk, leaf: number) => Chunk,
): RowGroup {
  const columns = group.columns.map(({ chunk }, leaf) => ({
    fileOffset: 0,
    chunk: change(chunk, leaf),
  }))
  return { ...group, columns }
}

/** How a footer describes the same bytes once they start at `position`. */
export function moveRowGroup(group: RowGroup, position: number): RowGroup {
  const shift = position - group.position
  const moved = mapChunks(group, (chunk) => ({
    ...chunk,
    dataPosition: chunk.dataPosition + shift,
    dictionaryPosition: chunk.dictionaryPosition && chunk.dictionaryPosition + shift,
  }))
  return { ...moved, position }
}

/** `footer`'s schema over other row groups, and none of its properties. */
export function withRowGroups(footer: Footer, rowGroups: readonly RowGroup[]): Footer {
  const rowCount = rowGroups.reduce((sum, group) => sum + group.rowCount, 0)
  return { ...footer, rowGroups, rowCount, properties: undefined }
}

/** A whole file around the pages of the one row group that `footer` describes. */
export function fileAround(footer: Footer, pages: Uint8Array): Buffer {
  const moved = footer.rowGroups.map((group) => moveRowGroup(group, MAGIC.length))
  return Buffer.concat([MAGIC, pages, encodeFooter(withRowGroups(footer, moved))])
}
