// A table's metadata files follow it to another location.
import { expect, test } from 'vitest'
import {
  addedEntry,
  DATA,
  decodeManifest,
  encodeManifest,
  POSITION_DELETES,
} from '../../../schemas/iceberg/manifest.ts'
import { decodeManifestList, encodeManifestList } from '../../../schemas/iceberg/manifest-list.ts'
import { decodeMetadata, encodeMetadata, newMetadata } from '../../../schemas/iceberg/metadata.ts'
import {
  readdress,
  readdressList,
  readdressManifest,
  readdressMetadata,
} from '../../../schemas/iceberg/readdress.ts'
import { schemaOf } from '../../../schemas/iceberg/schema.ts'

const OLD = 'file:///old/tables/t1'
const NEW = 'file:///a new place/$&/tables/t1'
const MOVE = { folder: 'tables/t1', location: NEW }
const SCHEMA = schemaOf([{ id: 1, name: 'id', type: 'long', required: true }])
const IDS = { 'snapshot-id': 8000000000000000001n, 'sequence-number': 4n }

function manifestAt(location: string, content = DATA): ReturnType<typeof encodeManifest> {
  const file = {
    content,
    file_path: `${location}/data/1.parquet`,
    file_format: 'PARQUET',
    partition: {},
    record_count: 1n,
    file_size_in_bytes: 100n,
    lower_bounds: [{ key: 1, value: Buffer.from([1, 2]) }],
  }
  const entries = [addedEntry(file, IDS['snapshot-id'])]
  return encodeManifest(`${location}/metadata/m0.avro`, IDS, SCHEMA, entries)
}

test.each([
  [OLD, NEW],
  ['file:/spelled/otherwise/tables/t1/data/1.parquet', `${NEW}/data/1.parquet`],
  [`${NEW}/data/1.parquet`, `${NEW}/data/1.parquet`],
  ['file:///old/tables/t10/data/1.parquet', 'file:///old/tables/t10/data/1.parquet'],
])('%s becomes %s', (url, expected) => {
  expect(readdress(url, MOVE)).toBe(expected)
})

test('a manifest and its list become what would have been written in the new place', () => {
  const [before, after] = [manifestAt(OLD), manifestAt(NEW)]
  const bytes = readdressManifest(before.bytes, MOVE)
  expect(decodeManifest(bytes, after.manifest)).toEqual(decodeManifest(after.bytes, after.manifest))
  const sizes = new Map([[after.manifest.manifest_path, bytes.length]])
  const list = readdressList(encodeManifestList(IDS, [before.manifest]), MOVE, sizes)
  expect(decodeManifestList(list)).toMatchObject([after.manifest])
})

test('so does a metadata file', () => {
  const metadataAt = (location: string): Buffer =>
    encodeMetadata({
      ...newMetadata({ location, schema: SCHEMA, properties: { owner: 'ann' } }, 'uuid', 1),
      snapshots: [
        {
          ...IDS,
          'timestamp-ms': 1,
          summary: { operation: 'append' },
          'manifest-list': `${location}/metadata/snap-1.avro`,
        },
      ],
      statistics: [{ 'snapshot-id': 1n, 'statistics-path': `${location}/metadata/1.stats` }],
      'metadata-log': [{ 'timestamp-ms': 0, 'metadata-file': `${location}/metadata/0.json` }],
    })
  const moved = readdressMetadata(metadataAt(OLD), MOVE)
  expect(decodeMetadata(moved)).toEqual(decodeMetadata(metadataAt(NEW)))
})

test('a table with position deletes is refused', () => {
  const { bytes } = manifestAt(OLD, POSITION_DELETES)
  expect(() => readdressManifest(bytes, MOVE)).toThrow('tables/t1 has position deletes')
})
