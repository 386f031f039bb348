// Changes the addresses in a table's metadata files, and keeps all else, whoever wrote them.
import { IcebridgeError } from '../errors.ts'
import { editRecords } from './avro-file.ts'
import { type ManifestEntry, POSITION_DELETES } from './manifest.ts'
import type { ManifestFile } from './manifest-list.ts'
import { decodeMetadata, encodeMetadata, type StatisticsFile } from './metadata.ts'

export interface Move {
  /** How the table's location ends, wherever it lies, such as `tables/TOPIC-ID`. */
  readonly folder: string
  readonly location: string
}

/** It does not matter where the table was, so a file may be readdressed any number of times. */
export function readdress(url: string, { folder, location }: Move): string {
  const start = `${url}/`.lastIndexOf(`/${folder}/`)
  return start === -1 ? url : location + url.slice(start + 1 + folder.length)
}

export function readdressManifest(bytes: Buffer, move: Move): Buffer {
  return editRecords(bytes, (entry: ManifestEntry) => {
    const file = entry.data_file
    if (file.content === POSITION_DELETES) {
      const message = `${move.folder} has position deletes, which name files by their old addresses. Put the directory back.`
      throw new IcebridgeError('conflict', message)
    }
    return { ...entry, data_file: { ...file, file_path: readdress(file.file_path, move) } }
  })
}

/** `sizes` has the manifests' new sizes, by their new addresses. */
export function readdressList(
  bytes: Buffer,
  move: Move,
  sizes: ReadonlyMap<string, number>,
): Buffer {
  return editRecords(bytes, (manifest: ManifestFile) => {
    const path = readdress(manifest.manifest_path, move)
    const length = BigInt(sizes.get(path) ?? manifest.manifest_length)
    return { ...manifest, manifest_path: path, manifest_length: length }
  })
}

export function readdressMetadata(bytes: Buffer, move: Move): Buffer {
  const metadata = decodeMetadata(bytes)
  const movedBy =
    <K extends string>(key: K) =>
    <T extends Record<K, string>>(item: T): T => ({ ...item, [key]: readdress(item[key], move) })
  const statistics: (file: StatisticsFile) => StatisticsFile = movedBy('statistics-path')
  return encodeMetadata({
    ...metadata,
    location: move.location,
    snapshots: metadata.snapshots.map(movedBy('manifest-list')),
    'metadata-log': metadata['metadata-log'].map(movedBy('metadata-file')),
    statistics: metadata.statistics?.map(statistics),
    'partition-statistics': metadata['partition-statistics']?.map(statistics),
  })
}
