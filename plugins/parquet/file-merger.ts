// Makes one file of several: full row groups move as they are, and the rest are regrouped.

import type { ThreadPool } from '../../runtime/threads.ts'
import { appendBytes, GrowingSink } from '../../schemas/columns/bytes.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { SourceBlock, StoredBlock } from '../../schemas/merge/regroup.ts'
import type { Target } from '../../schemas/merge/target.ts'
import { PREAMBLE_BYTES } from '../../schemas/parquet/layout.ts'
import type { GroupEntry } from '../../schemas/rows/replay.ts'
import type { RowSpan } from '../offset-map/service.ts'
import type { ObjectStore } from '../storage/service.ts'
import { naming, readFooter } from './file-reader.ts'
import { upload } from './file-writer.ts'
import { memoryOf } from './memory.ts'
import type { MergeOperations } from './merge-thread.ts'
import { standingFor } from './merged-spans.ts'
import type { StoredFooter } from './replay-thread.ts'
import type { MergedFile, WrittenFile } from './service.ts'

/** About this much is in the thread at once, as batches and again as columns. */
const REGROUP_BYTES = 16 * 2 ** 20

export interface MergerParts {
  readonly objects: ObjectStore
  readonly threads: ThreadPool<MergeOperations>
  readonly maxGroupBytes: number
}

export interface Sources {
  readonly files: readonly MergedFile[]
  readonly target: Target
  readonly sizeBytes: number
}

export interface Piece {
  readonly block: SourceBlock
  readonly spans: readonly RowSpan[]
  readonly weight: number
  readonly hasRows: boolean
  readonly isJoinable: boolean
}

export async function mergeAndUpload(
  parts: MergerParts,
  topicId: string,
  files: readonly MergedFile[],
): Promise<WrittenFile> {
  const sources = await openSources(parts, files)
  const output = new Output(parts, sources)
  for await (const piece of piecesOf(parts, sources)) await output.add(piece)
  return output.upload(topicId)
}

export async function openSources(
  { objects, threads }: MergerParts,
  files: readonly MergedFile[],
): Promise<Sources> {
  const footers: StoredFooter[] = []
  for (const { key } of files) footers.push(await naming(key, () => readFooter(objects, key)))
  const sizeBytes = footers.reduce((sum, { place }) => sum + place.position + place.sizeBytes, 0)
  const target = await threads.run('target', footers, memoryOf(footers.map(({ bytes }) => bytes)))
  return { files, target, sizeBytes }
}

export async function* piecesOf(
  { objects, threads }: MergerParts,
  { files, target: { sources } }: Sources,
): AsyncGenerator<Piece> {
  for (const [index, { manifest, groups, keepsOriginals, isJoinable }] of sources.entries()) {
    const { key, extents } = files[index] as MergedFile
    for (const [rowGroup, group] of groups.entries()) {
      const { bytes, weight } = await naming(key, async () => {
        const read = await objects.get(key, group.place)
        return threads.run('weigh', { group, bytes: read }, memoryOf([read]))
      })
      const spans = extents.filter((extent) => extent.rowGroup === rowGroup)
      const block = { group, bytes, manifest, keepsOriginals }
      yield { block, spans, weight, isJoinable, hasRows: countRows(spans) > 0 }
    }
  }
}

export function countRows(spans: readonly RowSpan[]): number {
  return spans.reduce((sum, span) => sum + span.rowCount, 0)
}

/** The new file's blocks. Pieces are added in the order of the log. */
export class Output {
  readonly #groups: GroupEntry[] = []
  readonly #spans: RowSpan[] = []
  readonly #parts: MergerParts
  readonly #sources: Sources
  /** In one piece, which a store can send without a copy. */
  readonly #file: GrowingSink
  #waiting: Piece[] = []

  constructor(parts: MergerParts, sources: Sources) {
    this.#parts = parts
    this.#sources = sources
    // Room that is never written to takes no memory, while growing would take a second copy.
    this.#file = new GrowingSink(Math.ceil(sources.sizeBytes * 1.5))
    this.#file.position = PREAMBLE_BYTES
  }

  async add(piece: Piece): Promise<void> {
    const { maxGroupBytes } = this.#parts
    const isFull = piece.isJoinable && piece.weight * 2 >= maxGroupBytes
    const waitingBytes = this.#waiting.reduce((sum, { weight }) => sum + weight, 0)
    const isCrowded = waitingBytes + piece.weight > Math.max(REGROUP_BYTES, maxGroupBytes)
    // Only a file's last block may lack a row group, so pieces with no rows wait for company.
    if ((isFull || isCrowded) && this.#waiting.some(({ hasRows }) => hasRows)) await this.flush()
    this.#waiting.push(piece)
    if (isFull && piece.hasRows) await this.flush()
  }

  async flush(): Promise<void> {
    const pieces = this.#waiting
    this.#waiting = []
    const blocks = pieces.map(({ block }) => block)
    const spans = pieces.flatMap((piece) => piece.spans)
    if (pieces.length <= 1 && pieces.every(({ isJoinable }) => isJoinable)) {
      this.#append(
        blocks,
        spans.map((span) => ({ ...span, rowGroup: 0 })),
      )
      return
    }
    const { threads, maxGroupBytes } = this.#parts
    const request = { manifest: this.#sources.target.manifest, blocks, maxGroupBytes }
    const memory = memoryOf(blocks.map(({ bytes }) => bytes))
    const regrouped = await threads.run('regroup', request, memory)
    this.#append(regrouped.blocks, standingFor(spans, regrouped.spans))
  }

  /** `corrupt` unless the file has all the rows of its sources' extents but `removedRows`. */
  async upload(topicId: string, removedRows = 0): Promise<WrittenFile> {
    await this.flush()
    const { objects, threads } = this.#parts
    const { files, target } = this.#sources
    const frame = await threads.run('frame', { manifest: target.manifest, groups: this.#groups })
    const { preamble, footer, ...sizes } = frame
    const expected = countRows(files.flatMap(({ extents }) => extents)) - removedRows
    if (sizes.rowCount !== expected || countRows(this.#spans) !== expected) {
      const message = `The rows of ${files[0]?.key} and the files after it do not match their extents.`
      throw new IcebridgeError('corrupt', message)
    }
    this.#file.buffer.set(preamble)
    appendBytes(this.#file, footer, 0, footer.length)
    const chunks = [this.#file.bytes()]
    return upload(objects, topicId, { ...sizes, chunks }, target.columnsVersion, this.#spans)
  }

  #append(blocks: readonly StoredBlock[], spans: readonly RowSpan[]): void {
    const firstGroup = this.#groups.length
    for (const span of spans) this.#spans.push({ ...span, rowGroup: firstGroup + span.rowGroup })
    for (const { group, bytes } of blocks) {
      this.#groups.push(group)
      appendBytes(this.#file, bytes, 0, bytes.length)
    }
  }
}
