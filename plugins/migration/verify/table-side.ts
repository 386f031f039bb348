// Reads a table as an engine would: from the catalog's current snapshot, its manifests and files.
import { IcebridgeError, isKind } from '../../../schemas/errors.ts'
import { decodeManifestList } from '../../../schemas/iceberg/manifest-list.ts'
import { currentSnapshot, type TableMetadata } from '../../../schemas/iceberg/metadata.ts'
import { chunkChecker, type FileEnds } from '../../../schemas/parquet/checksums.ts'
import { PREAMBLE_BYTES } from '../../../schemas/parquet/layout.ts'
import { qualified, type TableName } from '../../iceberg/service.ts'
import type { ByteRange } from '../../storage/service.ts'
import type { Digests, Range } from './digests.ts'
import type { Part } from './file-parts.ts'
import { unpackKeys } from './key-hashes.ts'
import type { LatestKeys } from './latest-keys.ts'
import { LogFile } from './log-file.ts'
import type { TableHoldings } from './pairs.ts'
import type { Pass } from './pass.ts'
import { faultOf, patiently, type Reading } from './reading.ts'
import type { PlaceIds, ReadPart, RowReading } from './stored-rows.ts'
import type { TableFile } from './thread.ts'

/** A footer's length, then the magic. */
const TAIL_BYTES = 8

/** The snapshot that was being read has been expired, and its files deleted. */
export class SnapshotExpired extends IcebridgeError {
  constructor() {
    super(
      'conflict',
      "The table's snapshots expire faster than they can be read. Raise iceberg.snapshot.retention.ms.",
    )
  }
}

export class TableSide {
  readonly name: TableName
  readonly snapshotId: bigint
  /** The smallest first: they are the next to be merged away. */
  files: TableFile[] = []
  readonly metadata: TableMetadata
  readonly ids: PlaceIds
  readonly #reading: Reading

  static async open(reading: Reading, name: TableName, uuid: string): Promise<TableSide> {
    const metadata = await load(reading, name)
    if (metadata['table-uuid'] !== uuid) {
      const message = `${qualified(name)} is not the table that the topic has written to. If it is being adopted, verify again.`
      throw new IcebridgeError('conflict', message)
    }
    const side = new TableSide(reading, name, metadata)
    const list = currentSnapshot(metadata)?.['manifest-list']
    if (list !== undefined) await side.#listFiles(list)
    return side
  }

  private constructor(reading: Reading, name: TableName, metadata: TableMetadata) {
    const schema = metadata.schemas.find(
      (each) => each['schema-id'] === metadata['current-schema-id'],
    )
    const idOf = (column: string): number =>
      schema?.fields.find((field) => field.name === column)?.id ?? -1
    this.name = name
    this.snapshotId = metadata['current-snapshot-id']
    this.#reading = reading
    this.metadata = metadata
    this.ids = { partition: idOf('_kafka_partition'), offset: idOf('_kafka_offset') }
  }

  hasDeletes(): boolean {
    return this.files.some(({ kind }) => kind === 'deletes')
  }

  newestSequence(): number {
    return this.files.reduce((newest, { sequence }) => Math.max(newest, Number(sequence)), 0)
  }

  /** Forgets the files that hold none of these offsets, as those up to `sequence` are known to. */
  keepFilesFor(ranges: readonly Range[], sequence: number): void {
    const wanted = ranges.filter(({ from, to }) => from < to)
    // A table of format 1 numbers every file 0.
    const isOld = (file: TableFile): boolean => file.sequence > 0n && file.sequence <= sequence
    this.files = this.files.filter((file) => !isOld(file) && mayHoldAny(file, wanted))
  }

  /** A first pass opens every file. With no way to compare, it only sees that each is there. */
  async read(pass: Pass, held: TableHoldings | undefined, isFirst: boolean): Promise<void> {
    const wanted = [...pass.wanted('table').values()]
    for (const file of this.files) {
      if (!isFirst && !mayHoldAny(file, wanted)) continue
      await this.#trying(file.url, async () => {
        if (held === undefined || file.kind !== 'parquet') await this.#tailOf(file, 1)
        else if (held.rows) await this.#readRows(file, pass, held.rows)
        else await this.#readRecords(file, pass)
      })
    }
  }

  /** Reads the keys of the delete files, and then those of the rows. */
  async readKeys(latest: LatestKeys, reading: RowReading): Promise<void> {
    const { threads } = this.#reading
    const ofKind = (wanted: TableFile['kind']) => this.files.filter(({ kind }) => kind === wanted)
    for (const file of [...ofKind('deletes'), ...ofKind('parquet')]) {
      await this.#trying(file.url, async () => {
        const ends = await this.#endsOf(file)
        for (const each of await threads.run('keyParts', { ends, reading })) {
          const part = await this.#readPart(file, each)
          const keys = unpackKeys(await threads.run('keys', { part, reading }))
          if (file.kind === 'deletes') await latest.addDeletes(keys, file.sequence)
          else await latest.addRows(keys, file.sequence)
        }
      })
    }
  }

  async #listFiles(list: string): Promise<void> {
    await this.#trying(list, async () => {
      for (const manifest of decodeManifestList(await this.#bytes(list))) {
        await this.#trying(manifest.manifest_path, async () => {
          const bytes = await this.#bytes(manifest.manifest_path)
          const files = await this.#reading.threads.run('files', {
            bytes,
            manifest,
            ids: this.ids,
          })
          for (const file of files) this.files.push(file)
        })
      }
    })
    this.files.sort((left, right) => left.sizeBytes - right.sizeBytes)
  }

  async #readRecords({ url, rowCount }: TableFile, pass: Pass): Promise<void> {
    const file = new LogFile(this.#reading, (range) =>
      this.#reading.copyTables.readFile(this.metadata, url, range),
    )
    let rows = 0
    for (const rowGroup of (await file.directory()).groups.keys()) {
      const digests = await file.digests(rowGroup)
      rows += digests.offsets.length
      await pass.add('table', digests)
    }
    if (rows === rowCount) return
    this.#reading.problem(`The table's file ${url} has ${rows} rows, and should have ${rowCount}.`)
  }

  async #readRows(file: TableFile, pass: Pass, reading: RowReading): Promise<void> {
    const { threads } = this.#reading
    const ends = await this.#endsOf(file)
    for (const parts of await threads.run('parts', { ends, reading })) {
      let digests: Digests | undefined
      for (const each of parts) {
        const part = { ...(await this.#readPart(file, each)), earlier: digests?.hashes }
        digests = await threads.run('rows', { part, reading })
      }
      if (digests) await pass.add('table', digests)
    }
  }

  async #endsOf(file: TableFile): Promise<FileEnds> {
    const start = await this.#bytes(file.url, { position: 0, sizeBytes: PREAMBLE_BYTES })
    const footerBytes = (await this.#tailOf(file, TAIL_BYTES)).readUInt32LE() + TAIL_BYTES
    return { start, end: await this.#tailOf(file, Math.min(footerBytes, file.sizeBytes)) }
  }

  async #readPart({ url }: TableFile, { ranges, sums, footer }: Part): Promise<ReadPart> {
    const chunks = await Promise.all(ranges.map((range) => this.#bytes(url, range)))
    chunks.forEach(chunkChecker(sums))
    return { footer, pages: Buffer.concat(chunks) }
  }

  #tailOf({ url, sizeBytes: end }: TableFile, sizeBytes: number): Promise<Buffer> {
    return this.#bytes(url, { position: end - sizeBytes, sizeBytes })
  }

  #bytes(url: string, range?: ByteRange): Promise<Buffer> {
    return patiently(this.#reading, () =>
      this.#reading.copyTables.readFile(this.metadata, url, range),
    )
  }

  async #trying(url: string, read: () => Promise<void>): Promise<void> {
    try {
      await read()
    } catch (error) {
      const fault = faultOf(this.#reading, error)
      if (isKind(error, 'missing')) {
        const { snapshots } = await load(this.#reading, this.name)
        const isKept = snapshots.some((each) => each['snapshot-id'] === this.snapshotId)
        if (!isKept) throw new SnapshotExpired()
      }
      this.#reading.problem(`The table's file ${url} ${fault}.`)
    }
  }
}

async function load(reading: Reading, name: TableName): Promise<TableMetadata> {
  const table = await patiently(reading, () => reading.catalog.load(name))
  if (table) return table.metadata
  const message = `The catalog no longer has the table ${qualified(name)}. Register it again.`
  throw new IcebridgeError('conflict', message)
}

function mayHoldAny({ offsets }: TableFile, wanted: readonly Range[]): boolean {
  return wanted.some(({ from, to }) => !offsets || (offsets.from < to && from < offsets.to))
}
