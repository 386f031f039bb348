// What the dashboard lists of a table.
import { expect, test } from 'vitest'
import { contentsOf } from '../../../plugins/monitor/contents/table.ts'
import { metadataFrom } from '../../../schemas/iceberg/metadata.ts'

test('a snapshot from format version 1 is listed, though it has no summary', () => {
  const metadata = metadataFrom({
    'format-version': 2,
    'current-schema-id': 0,
    schemas: [{ type: 'struct', 'schema-id': 0, fields: [] }],
    snapshots: [{ 'snapshot-id': 7n, 'timestamp-ms': 1000, 'manifest-list': 'list.avro' }],
  })
  expect(contentsOf(metadata).snapshots).toEqual([
    { id: '7', committed_at_ms: 1000, operation: 'unknown', added_rows: null, total_rows: null },
  ])
})
