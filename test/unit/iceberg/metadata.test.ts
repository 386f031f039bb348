// Table metadata: exact JSON, and the REST specification's requirements and updates.
import { expect, test } from 'vitest'
import { parseJson } from '../../../schemas/iceberg/json.ts'
import {
  decodeMetadata,
  encodeMetadata,
  metadataFrom,
  newMetadata,
  type TableMetadata,
} from '../../../schemas/iceberg/metadata.ts'
import { type Requirement, unmetRequirement } from '../../../schemas/iceberg/requirements.ts'
import { firstLostField, schemaOf } from '../../../schemas/iceberg/schema.ts'
import { applyUpdates, succeed, type Update } from '../../../schemas/iceberg/updates.ts'

const BIG_ID = 8000000000000000001n
const COUNT = { id: 1, name: 'count', type: 'int', required: false } as const
const SCHEMA = schemaOf([COUNT])
const EMPTY = newMetadata({ location: 's3://b/t', schema: SCHEMA, properties: {} }, 'uuid', 1000)

function append(metadata: TableMetadata, id: bigint, sequence: bigint): TableMetadata {
  const snapshot = {
    'snapshot-id': id,
    'sequence-number': sequence,
    'timestamp-ms': 2000 + Number(sequence),
    summary: { operation: 'append' },
    'manifest-list': 's3://b/t/list.avro',
  } as const
  const updates: Update[] = [
    { action: 'add-snapshot', snapshot },
    { action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': id },
  ]
  return applyUpdates(metadata, updates, 1500)
}

const ONE = append(EMPTY, BIG_ID, 1n)

test('snapshot ids stay exact, bare integers', () => {
  const two = append(ONE, 7n, 2n)
  expect(encodeMetadata(two).toString()).toContain('"snapshot-id":8000000000000000001,')
  expect(decodeMetadata(encodeMetadata(two))).toEqual(two)
  expect(parseJson('{"snapshot-ids":[1,8000000000000000001]}')).toEqual({
    'snapshot-ids': [1n, BIG_ID],
  })
})

test("another writer's omissions are filled in, and its additions kept", () => {
  const read = metadataFrom({ ...ONE, refs: undefined, 'metadata-log': null, statistics: [1] })
  expect(read).toEqual({ ...ONE, statistics: [1] })
  expect(() => metadataFrom({ ...ONE, 'format-version': 3 })).toThrow('format version 3')
  expect(() => decodeMetadata(Buffer.from('{"'))).toThrow('damaged')
})

test.each<[Requirement, boolean]>([
  [{ type: 'assert-create' }, false],
  [{ type: 'assert-table-uuid', uuid: 'UUID' }, true],
  [{ type: 'assert-table-uuid', uuid: 'other' }, false],
  [{ type: 'assert-ref-snapshot-id', ref: 'main', 'snapshot-id': BIG_ID }, true],
  [{ type: 'assert-ref-snapshot-id', ref: 'main', 'snapshot-id': BIG_ID - 1n }, false],
  [{ type: 'assert-ref-snapshot-id', ref: 'main', 'snapshot-id': null }, false],
  [{ type: 'assert-ref-snapshot-id', ref: 'constructor', 'snapshot-id': null }, true],
  [{ type: 'assert-last-assigned-field-id', 'last-assigned-field-id': 1 }, true],
  [{ type: 'assert-current-schema-id', 'current-schema-id': 1 }, false],
  [{ type: 'assert-last-assigned-partition-id', 'last-assigned-partition-id': 999 }, true],
  [{ type: 'assert-default-spec-id', 'default-spec-id': 1 }, false],
  [{ type: 'assert-default-sort-order-id', 'default-sort-order-id': 0 }, true],
])('%o is met: %s', (requirement, isMet) => {
  expect(unmetRequirement(ONE, [requirement]) === undefined).toBe(isMet)
})

test('a snapshot may not reuse an id or a sequence number', () => {
  expect(() => append(ONE, BIG_ID, 2n)).toThrow('already has snapshot')
  expect(() => append(ONE, 2n, 1n)).toThrow('already used sequence number')
})

test('time never runs backwards', () => {
  expect(ONE['snapshot-log']).toEqual([{ 'snapshot-id': BIG_ID, 'timestamp-ms': 2001 }])
  expect(applyUpdates(ONE, [], 5)['last-updated-ms']).toBe(2001)
})

test('the catalog numbers a new schema, and knows an old one', () => {
  const use = (metadata: TableMetadata, schema: typeof SCHEMA): TableMetadata =>
    applyUpdates(
      metadata,
      [
        { action: 'add-schema', schema },
        { action: 'set-current-schema', 'schema-id': -1 },
      ],
      0,
    )
  const wider = use(EMPTY, schemaOf([COUNT, { ...COUNT, id: 4, name: 'more' }], 9))
  expect(wider).toMatchObject({ 'current-schema-id': 1, 'last-column-id': 4 })
  const back = use(wider, SCHEMA)
  expect(back).toMatchObject({
    'current-schema-id': 0,
    'last-column-id': 4,
    schemas: wider.schemas,
  })
  expect(() =>
    applyUpdates(EMPTY, [{ action: 'set-current-schema', 'schema-id': -1 }], 0),
  ).toThrow()
})

test('specs, sort orders, properties and the location change', () => {
  const source = { 'source-id': 1, transform: 'identity' }
  const order = { ...source, direction: 'asc', 'null-order': 'nulls-first' } as const
  const updates: Update[] = [
    {
      action: 'add-spec',
      spec: { 'spec-id': 0, fields: [{ ...source, name: 'c', 'field-id': 1000 }] },
    },
    { action: 'set-default-spec', 'spec-id': -1 },
    { action: 'add-sort-order', 'sort-order': { 'order-id': 5, fields: [order] } },
    { action: 'set-default-sort-order', 'sort-order-id': -1 },
    { action: 'set-properties', updates: { a: '1', b: '2' } },
    { action: 'remove-properties', removals: ['a'] },
    { action: 'set-location', location: 's3://b/u/' },
  ]
  const updated = applyUpdates(EMPTY, updates, 0)
  expect(updated).toMatchObject({
    'default-spec-id': 1,
    'last-partition-id': 1000,
    'default-sort-order-id': 1,
    location: 's3://b/u',
  })
  expect(updated.properties).toEqual({ b: '2' })
})

test('removing a snapshot keeps the history before it, and is refused if it has a tag', () => {
  const three = append(append(ONE, 2n, 2n), 3n, 3n)
  const tag: Update = {
    action: 'set-snapshot-ref',
    'ref-name': 'old',
    type: 'tag',
    'snapshot-id': 2n,
  }
  const removal: Update = { action: 'remove-snapshots', 'snapshot-ids': [2n] }
  const after = applyUpdates(three, [removal], 0)
  expect(after.snapshots.map((snapshot) => snapshot['snapshot-id'])).toEqual([BIG_ID, 3n])
  expect(after['snapshot-log'].map((entry) => entry['snapshot-id'])).toEqual([BIG_ID, 3n])
  expect(() => applyUpdates(three, [tag, removal], 0)).toThrow('old points to snapshot 2')
})

test('the metadata log keeps as many files as the table says', () => {
  const log = [{ 'metadata-file': 'v0', 'timestamp-ms': 1 }]
  const previous = { metadata: { ...EMPTY, 'metadata-log': log }, metadataLocation: 'v1' }
  const short = { 'write.metadata.previous-versions-max': '1' }
  const next = succeed(previous, { ...EMPTY, properties: short })
  expect(next['metadata-log']).toMatchObject([{ 'metadata-file': 'v1' }])
})

test.each([
  [{ type: 'long' }, true],
  [{ type: 'string' }, false],
  [{ name: 'renamed' }, false],
  [{ id: 2 }, false],
  [{ required: true }, false],
] as const)('an int column survives %o: %s', (change, survives) => {
  expect(firstLostField(SCHEMA, schemaOf([{ ...COUNT, ...change }])) === undefined).toBe(survives)
})
