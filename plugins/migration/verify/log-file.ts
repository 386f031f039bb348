// Reads one of the log's Parquet files, from the store and never from a cache.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { decodePreamble, PREAMBLE_BYTES } from '../../../schemas/parquet/layout.ts'
import type { Directory } from '../../../schemas/rows/replay.ts'
import type { ByteRange } from '../../storage/service.ts'
import type { Digests, Range } from './digests.ts'
import { patiently, type Reading } from './reading.ts'
import type { CopiedRuns } from './thread.ts'

type ReadBytes = (range: ByteRange) => Promise<Buffer>

export class LogFile {
  readonly #reading: Reading
  readonly #read: ReadBytes
  #directory: Directory | undefined

  constructor(reading: Reading, read: ReadBytes) {
    this.#reading = reading
    this.#read = (range) => patiently(reading, () => read(range))
  }

  async directory(): Promise<Directory> {
    if (this.#directory) return this.#directory
    const place = decodePreamble(await this.#read({ position: 0, sizeBytes: PREAMBLE_BYTES }))
    const bytes = await this.#read(place)
    this.#directory = await this.#reading.threads.run('directory', { bytes, place })
    return this.#directory
  }

  async digests(
    rowGroup: number,
    wanted?: ReadonlyMap<number, Range>,
    copied?: CopiedRuns,
  ): Promise<Digests> {
    const { threads, salt } = this.#reading
    const { manifest, groups } = await this.directory()
    const group = groups[rowGroup]
    if (!group) throw new IcebridgeError('corrupt', `It has no row group ${rowGroup}.`)
    const bytes = await this.#read(group.place)
    return threads.run('records', { manifest, group, bytes, salt, wanted, copied })
  }
}
