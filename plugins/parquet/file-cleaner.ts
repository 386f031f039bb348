// Takes files through a pass of key compaction, a row group at a time, on the thread of merges.
import { IcebridgeError } from '../../schemas/errors.ts'
import { keyMemory } from '../../schemas/keys/latest-offsets.ts'
import type { Sifted } from '../../schemas/keys/sift.ts'
import type { KeyMap } from '../../schemas/keys/survivors.ts'
import type { RowSpan } from '../offset-map/service.ts'
import {
  countRows,
  type MergerParts,
  Output,
  openSources,
  type Piece,
  piecesOf,
} from './file-merger.ts'
import { naming } from './file-reader.ts'
import { standingFor } from './merged-spans.ts'
import type { KeyCleaner, KeyPass } from './service.ts'

/** The map goes to the thread and back with each call, so the thread may end between any two. */
export function keyCleaner(parts: MergerParts, topicId: string, pass: KeyPass): KeyCleaner {
  const { threads } = parts
  let map: KeyMap = {
    memory: keyMemory(pass.maxKeys, pass.maxMapBytes),
    ends: [...pass.cleanedTo],
    hasTombstones: false,
    isFull: false,
  }
  const endOf = ({ partition }: RowSpan): number => map.ends[partition] ?? 0

  async function sift(key: string, { block, spans }: Piece): Promise<Sifted | undefined> {
    if (spans.every((span) => span.firstOffset >= endOf(span))) return undefined
    const request = { block, sieve: { map, expiredTo: pass.expiredTo } }
    const answer = await naming(key, () => threads.run('sift', request, [map.memory.slots]))
    map = answer.map
    return answer.sifted
  }

  return {
    mapped: () => map,

    async map(file) {
      for await (const { block, spans } of piecesOf(parts, await openSources(parts, [file]))) {
        const dirty = spans.filter((span) => span.endOffset > endOf(span))
        if (dirty.length === 0) continue
        map = await naming(file.key, () =>
          threads.run('mapKeys', { block, map }, [map.memory.slots]),
        )
        if (map.isFull) return false
        for (const span of dirty) map.ends[span.partition] = Number(span.endOffset)
      }
      return true
    },

    async clean(file) {
      const sources = await openSources(parts, [file])
      const output = new Output(parts, sources)
      let [removedRows, hasRows] = [0, false]
      for await (const piece of piecesOf(parts, sources)) {
        const sifted = await sift(file.key, piece)
        const left = sifted ? remainder(piece, sifted) : piece
        removedRows += sifted?.removedRows ?? 0
        hasRows ||= left !== undefined
        if (left) await output.add(left)
      }
      if (removedRows === 0) return 'unchanged'
      if (hasRows) return output.upload(topicId, removedRows)
      if (removedRows === countRows(file.extents)) return 'emptied'
      throw new IcebridgeError('corrupt', `The rows of ${file.key} do not match its extents.`)
    },
  }
}

/** A partition keeps its range of offsets for as long as it has a row in the group. */
function remainder(piece: Piece, { blocks, spans, shares }: Sifted): Piece | undefined {
  const [block] = blocks
  if (block === undefined) return undefined
  const shrunk = piece.spans.flatMap((span) => {
    const share = shares.get(span.partition)
    return share === undefined ? [] : [{ ...span, logBytes: Math.ceil(span.logBytes * share) }]
  })
  return {
    block: { ...piece.block, ...block },
    spans: standingFor(shrunk, spans),
    weight: (piece.weight * countRows(spans)) / countRows(piece.spans),
    hasRows: true,
    isJoinable: piece.isJoinable,
  }
}
