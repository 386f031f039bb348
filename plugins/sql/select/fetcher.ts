// Brings the wanted columns of Parquet files into a sandbox's folder, in bounded and checked pieces.
import { open } from 'node:fs/promises'
import { join } from 'node:path'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { chunkChecker } from '../../../schemas/parquet/checksums.ts'
import { MAGIC } from '../../../schemas/parquet/footer.ts'
import { PREAMBLE_BYTES, unreadable } from '../../../schemas/parquet/layout.ts'
import type { ByteRange } from '../../storage/service.ts'
import { LimitError } from '../engine/errors.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import type { NarrowFile, SelectOperations } from './operations.ts'
import type { NameMapping } from './stored-columns.ts'
import type { LocalFile, TableFile } from './table-sql.ts'

export const OPERATIONS = new URL('./operations.ts', import.meta.url)

export const PARALLEL_READS = 8
const PIECE_BYTES = 4 * 2 ** 20
/** Most footers fit, and so does a small file as a whole. */
const FIRST_READ_BYTES = 128 * 1024
const MAX_FOOTER_BYTES = 64 * 2 ** 20
/** A footer's length, then the magic. */
const END_BYTES = 8

export type ReadRange = (range: ByteRange) => Promise<Buffer>

export interface Wanted {
  readonly wantedIds: readonly number[]
  readonly mapping: NameMapping | undefined
}

/** One for each statement, whose scratch space it keeps count of. */
export class Fetcher {
  readonly #sandbox: Sandbox
  readonly #signal: AbortSignal
  #fileCount = 0
  #sizeBytes = 0

  constructor(sandbox: Sandbox, signal: AbortSignal) {
    this.#sandbox = sandbox
    this.#signal = signal
  }

  async fetch(file: TableFile, read: ReadRange, wanted: Wanted): Promise<LocalFile> {
    this.#signal.throwIfAborted()
    const path = join(this.#sandbox.folder, `table-${this.#fileCount++}.parquet`)
    const unread = { ...file, path, fieldIds: [], layout: '' }
    if (wanted.wantedIds.length === 0) return unread
    try {
      const end = await endOf(file, read)
      const endAt = file.sizeBytes - end.length
      const readOnce: ReadRange = async (range) =>
        range.position < endAt ? read(range) : rangeOf(end, range, endAt)
      const start = await readOnce({ position: 0, sizeBytes: PREAMBLE_BYTES })
      const narrowing = { ends: { start, end }, ...wanted }
      const narrow = await this.#sandbox.call<SelectOperations, 'narrow'>(
        OPERATIONS,
        'narrow',
        narrowing,
      )
      const { fieldIds, layout } = narrow
      if (fieldIds.length === 0) return unread
      await this.#write(path, narrow, readOnce)
      return { ...file, path, fieldIds, layout }
    } catch (cause) {
      if (!(cause instanceof IcebridgeError) || cause instanceof LimitError) throw cause
      throw unreadable(file.url, cause)
    }
  }

  async #write(path: string, { ranges, sums, footer }: NarrowFile, read: ReadRange): Promise<void> {
    const { limits } = this.#sandbox
    this.#sizeBytes += ranges.reduce((sum, { sizeBytes }) => sum + sizeBytes, footer.length)
    if (this.#sizeBytes > limits.scratchBytes) throw new LimitError('scratch', limits)
    const check = chunkChecker(sums)
    const handle = await open(path, 'wx')
    try {
      await handle.appendFile(MAGIC)
      for (const { position, sizeBytes } of ranges) {
        for (let done = 0; done < sizeBytes; done += PIECE_BYTES) {
          this.#signal.throwIfAborted()
          const size = Math.min(PIECE_BYTES, sizeBytes - done)
          const piece = await read({ position: position + done, sizeBytes: size })
          check(piece)
          await handle.appendFile(piece)
        }
      }
      await handle.appendFile(footer)
    } finally {
      await handle.close()
    }
  }
}

/** `bytes` begin at `start` in their file. */
export function rangeOf(bytes: Buffer, { position, sizeBytes }: ByteRange, start = 0): Buffer {
  return bytes.subarray(position - start, position - start + sizeBytes)
}

/** Enough of a file's end to hold its footer. */
async function endOf({ sizeBytes }: TableFile, read: ReadRange): Promise<Buffer> {
  const last = (size: number): Promise<Buffer> =>
    read({ position: sizeBytes - size, sizeBytes: size })
  const end = await last(Math.min(sizeBytes, FIRST_READ_BYTES))
  const isParquet = end.length >= END_BYTES && end.subarray(-MAGIC.length).equals(MAGIC)
  const footerBytes = isParquet ? end.readUInt32LE(end.length - END_BYTES) + END_BYTES : Infinity
  if (footerBytes > Math.min(sizeBytes, MAX_FOOTER_BYTES)) {
    throw new IcebridgeError('corrupt', 'It does not end in an unencrypted Parquet footer.')
  }
  return footerBytes > end.length ? last(footerBytes) : end
}
