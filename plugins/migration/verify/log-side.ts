// Reads the diskless log by the offset map, as a fetch would, while compaction moves it about.
import type { Extent, ParquetExtent, WalExtent } from '../../offset-map/service.ts'
import type { Copying } from './copied-rows.ts'
import type { Digests, Range } from './digests.ts'
import { LogFile } from './log-file.ts'
import type { Pass } from './pass.ts'
import { faultOf, patiently, type Reading } from './reading.ts'
import type { CopiedRuns } from './thread.ts'

/** A partition's next extent, and the part of it that is still to be read. */
interface Head extends Range {
  readonly extent: Extent
}

/** Gets the extents of each row group or WAL object that was read. */
export type See = (extents: readonly Extent[], digests: Digests) => Promise<void>

export class LogSide {
  readonly #reading: Reading
  readonly #pass: Pass
  readonly #wanted: ReadonlyMap<number, Range>
  readonly #heads = new Map<number, Head>()
  readonly #see: See
  readonly #copying: Copying | undefined
  #open: { key: string; file: LogFile } | undefined

  /** With `copying`, it also makes a copy table's rows. */
  constructor(reading: Reading, pass: Pass, see: See, copying?: Copying) {
    this.#copying = copying
    this.#reading = reading
    this.#pass = pass
    this.#wanted = pass.wanted('log')
    this.#see = see
  }

  async read(): Promise<void> {
    await this.#moveTo([...this.#wanted].map(([partition, { from }]) => [partition, from]))
    for (let heads = this.#oldest(); heads.length > 0; heads = this.#oldest()) {
      let digests: Digests | undefined
      try {
        digests = await this.#digests(heads)
      } catch (error) {
        await this.#failed(heads, faultOf(this.#reading, error))
        continue
      }
      if (digests === undefined) {
        await this.#moveTo(heads.map(({ extent, from }) => [extent.partition, from]))
        continue
      }
      await this.#pass.add('log', digests)
      await this.#see(
        heads.map(({ extent }) => extent),
        digests,
      )
      await this.#moveTo(heads.map(({ extent, to }) => [extent.partition, to]))
    }
  }

  /** The heads in one row group or WAL object. Oldest first, so that each is read about once. */
  #oldest(): Head[] {
    const heads = [...this.#heads.values()]
    let oldest: Extent | undefined
    for (const { extent } of heads) {
      if (!oldest || extent.maxTimestamp < oldest.maxTimestamp) oldest = extent
    }
    return heads.filter(({ extent }) => oldest && isSameSource(extent, oldest))
  }

  async #moveTo(places: readonly (readonly [partition: number, offset: number])[]): Promise<void> {
    const { offsets, topic } = this.#reading
    const positions = places.map(([partition, offset]) => {
      return { topicId: topic.id, partition, offset: BigInt(offset) }
    })
    const stretches = await patiently(this.#reading, () => offsets.locate(positions, 1))
    const overtaken: [number, number][] = []
    for (const [index, [partition, from]] of places.entries()) {
      const end = this.#wanted.get(partition)?.to ?? 0
      // A log that was dropped has no partitions.
      const start = Number(stretches[index]?.bounds.logStart ?? end)
      const extent = stretches[index]?.extents[0]
      this.#heads.delete(partition)
      if (from >= end) continue
      if (start > from) {
        this.#pass.excuse('log', partition, start)
        overtaken.push([partition, start])
      } else if (extent && extent.firstOffset < end) {
        this.#heads.set(partition, { extent, from, to: Number(extent.endOffset) })
      }
    }
    if (overtaken.length > 0) await this.#moveTo(overtaken)
  }

  /** Nothing if the extents have to be looked up again. */
  #digests(heads: readonly Head[]): Promise<Digests | undefined> {
    const extent = heads[0]?.extent
    if (extent?.kind !== 'parquet') return this.#digestWal(heads)
    const key = extent.objectKey
    if (this.#open?.key !== key) {
      const { objects } = this.#reading.storage
      this.#open = { key, file: new LogFile(this.#reading, (range) => objects.get(key, range)) }
    }
    const wanted = heads.map(({ extent, from, to }) => [extent.partition, { from, to }] as const)
    return this.#open.file.digests(extent.rowGroup, new Map(wanted), this.#copied(key, heads))
  }

  /** A copy table takes its rows from Parquet files, so none is due from a WAL object. */
  #copied(key: string, heads: readonly Head[]): CopiedRuns | undefined {
    if (!this.#copying) return undefined
    const from = new Map(heads.map((head) => [head.extent.partition, BigInt(head.from)]))
    const runs = heads.map(({ extent }) => extent as ParquetExtent)
    return { key, runs, copying: { ...this.#copying, plan: { ...this.#copying.plan, from } } }
  }

  async #digestWal(heads: readonly Head[]): Promise<Digests | undefined> {
    const { storage, offsets, topic, threads, salt } = this.#reading
    const extents = heads.map(({ extent }) => extent as WalExtent)
    const uncommitted = await patiently(this.#reading, () =>
      offsets.uncommittedIn(topic.id, extents),
    )
    if (uncommitted === undefined) return undefined
    const position = Math.min(...extents.map(({ range }) => range.position))
    const end = Math.max(...extents.map(({ range }) => range.position + range.sizeBytes))
    const bytes = await patiently(this.#reading, () =>
      storage.wal.get(extents[0]?.objectKey ?? '', { position, sizeBytes: end - position }),
    )
    const runs = extents.map(({ partition, range, firstOffset, leaderEpoch }, index) => ({
      partition,
      batches: bytes.subarray(range.position - position).subarray(0, range.sizeBytes),
      firstOffset: leaderEpoch === undefined ? undefined : firstOffset,
      wanted: { from: heads[index]?.from ?? 0, to: Infinity },
      uncommitted: uncommitted.get(partition),
    }))
    return threads.run('batches', { runs, salt })
  }

  /** An object that compaction or retention has deleted is no longer in the map. */
  async #failed(heads: readonly Head[], fault: string): Promise<void> {
    await this.#moveTo(heads.map(({ extent, from }) => [extent.partition, from]))
    const lost = heads.filter(
      ({ extent }) => this.#heads.get(extent.partition)?.extent.objectKey === extent.objectKey,
    )
    for (const { extent, from, to } of lost) {
      this.#reading.problem(`The log's object ${extent.objectKey} ${fault}.`)
      const first = Math.max(from, Number(extent.firstOffset))
      this.#pass.unreadable('log', extent.partition, { from: first, to })
    }
    await this.#moveTo(lost.map(({ extent, to }) => [extent.partition, to]))
  }
}

function isSameSource(left: Extent, right: Extent): boolean {
  const rowGroupOf = (extent: Extent): number => (extent.kind === 'wal' ? -1 : extent.rowGroup)
  return left.objectKey === right.objectKey && rowGroupOf(left) === rowGroupOf(right)
}
