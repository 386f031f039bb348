// Applies the REST specification's updates to table metadata.
import { isDeepStrictEqual } from 'node:util'
import { IcebridgeError } from '../errors.ts'
import type {
  PartitionSpec,
  Properties,
  Snapshot,
  SnapshotRef,
  SortOrder,
  StatisticsFile,
  TableMetadata,
} from './metadata.ts'
import { highestFieldId, type Schema } from './schema.ts'
import {
  addSnapshot,
  removeRefs,
  removeSnapshots,
  setRef,
  setStatistics,
} from './snapshot-updates.ts'

/** In place of an id: the schema, spec or sort order that this commit added last. */
export const LAST_ADDED = -1

export type Update =
  | { readonly action: 'add-schema'; readonly schema: Schema; readonly 'last-column-id'?: number }
  | { readonly action: 'set-current-schema'; readonly 'schema-id': number }
  | { readonly action: 'remove-schemas'; readonly 'schema-ids': readonly number[] }
  | { readonly action: 'add-spec'; readonly spec: PartitionSpec }
  | { readonly action: 'set-default-spec'; readonly 'spec-id': number }
  | { readonly action: 'remove-partition-specs'; readonly 'spec-ids': readonly number[] }
  | { readonly action: 'add-sort-order'; readonly 'sort-order': SortOrder }
  | { readonly action: 'set-default-sort-order'; readonly 'sort-order-id': number }
  | { readonly action: 'add-snapshot'; readonly snapshot: Snapshot }
  | ({ readonly action: 'set-snapshot-ref'; readonly 'ref-name': string } & SnapshotRef)
  | { readonly action: 'remove-snapshot-ref'; readonly 'ref-name': string }
  | { readonly action: 'remove-snapshots'; readonly 'snapshot-ids': readonly bigint[] }
  | { readonly action: 'set-statistics'; readonly statistics: StatisticsFile }
  | { readonly action: 'set-partition-statistics'; readonly 'partition-statistics': StatisticsFile }
  | {
      readonly action: 'remove-statistics' | 'remove-partition-statistics'
      readonly 'snapshot-id': bigint
    }
  | { readonly action: 'set-location'; readonly location: string }
  | { readonly action: 'set-properties'; readonly updates: Properties }
  | { readonly action: 'remove-properties'; readonly removals: readonly string[] }

type IdKey = 'schema-id' | 'spec-id' | 'order-id'

/** What the earlier updates of one commit have added. */
interface Added {
  readonly ids: Map<IdKey, number>
  readonly snapshots: Set<bigint>
}

/** Throws `invalid` for an update that can never apply, and `conflict` for one that came too late. */
export function applyUpdates(
  base: TableMetadata,
  updates: readonly Update[],
  nowMs: number,
): TableMetadata {
  const added: Added = { ids: new Map(), snapshots: new Set() }
  // Readers refuse a history that runs backwards, as it would between workers' clocks.
  const start = { ...base, 'last-updated-ms': Math.max(nowMs, base['last-updated-ms']) }
  return updates.reduce((metadata, update) => applyUpdate(metadata, update, added), start)
}

function applyUpdate(metadata: TableMetadata, update: Update, added: Added): TableMetadata {
  const { schemas, 'partition-specs': specs, 'sort-orders': orders, properties } = metadata
  switch (update.action) {
    case 'add-schema': {
      const lastIds = [highestFieldId(update.schema), update['last-column-id'] ?? 0]
      return {
        ...metadata,
        schemas: include(schemas, update.schema, 'schema-id', added),
        'last-column-id': Math.max(metadata['last-column-id'], ...lastIds),
      }
    }
    case 'set-current-schema': {
      const id = resolve(schemas, update['schema-id'], 'schema-id', added)
      return { ...metadata, 'current-schema-id': id }
    }
    case 'remove-schemas': {
      const ids = update['schema-ids']
      if (ids.includes(metadata['current-schema-id'])) {
        throw new IcebridgeError('conflict', 'The current schema cannot be removed.')
      }
      return { ...metadata, schemas: schemas.filter((each) => !ids.includes(each['schema-id'])) }
    }
    case 'add-spec': {
      const fieldIds = update.spec.fields.map((field) => field['field-id'])
      return {
        ...metadata,
        'partition-specs': include(specs, update.spec, 'spec-id', added),
        'last-partition-id': Math.max(metadata['last-partition-id'], ...fieldIds),
      }
    }
    case 'set-default-spec':
      return { ...metadata, 'default-spec-id': resolve(specs, update['spec-id'], 'spec-id', added) }
    case 'remove-partition-specs': {
      const ids = update['spec-ids']
      if (ids.includes(metadata['default-spec-id'])) {
        throw new IcebridgeError('conflict', 'The default partition spec cannot be removed.')
      }
      return { ...metadata, 'partition-specs': specs.filter((s) => !ids.includes(s['spec-id'])) }
    }
    case 'add-sort-order':
      return {
        ...metadata,
        'sort-orders': include(orders, update['sort-order'], 'order-id', added),
      }
    case 'set-default-sort-order': {
      const id = resolve(orders, update['sort-order-id'], 'order-id', added)
      return { ...metadata, 'default-sort-order-id': id }
    }
    case 'add-snapshot':
      added.snapshots.add(update.snapshot['snapshot-id'])
      return addSnapshot(metadata, update.snapshot)
    case 'set-snapshot-ref': {
      const { action: _, 'ref-name': name, ...ref } = update
      return setRef(metadata, name, ref, added.snapshots.has(ref['snapshot-id']))
    }
    case 'remove-snapshot-ref':
      return removeRefs(metadata, (name) => name === update['ref-name'])
    case 'remove-snapshots':
      return removeSnapshots(metadata, update['snapshot-ids'])
    case 'set-statistics':
      return setStatistics(metadata, 'statistics', update.statistics, update.statistics)
    case 'remove-statistics':
      return setStatistics(metadata, 'statistics', update)
    case 'set-partition-statistics': {
      const file = update['partition-statistics']
      return setStatistics(metadata, 'partition-statistics', file, file)
    }
    case 'remove-partition-statistics':
      return setStatistics(metadata, 'partition-statistics', update)
    case 'set-location':
      return { ...metadata, location: update.location.replace(/\/+$/, '') }
    case 'set-properties':
      return { ...metadata, properties: { ...properties, ...update.updates } }
    case 'remove-properties': {
      const kept = Object.entries(properties).filter(([key]) => !update.removals.includes(key))
      return { ...metadata, properties: Object.fromEntries(kept) }
    }
    default: {
      const { action } = update as Update
      throw new IcebridgeError('invalid', `The update "${action}" is not supported.`)
    }
  }
}

/** The catalog numbers what is added, and an item that it already has keeps its number. */
function include<K extends IdKey, T extends Readonly<Record<K, number>>>(
  items: readonly T[],
  item: T,
  key: K,
  added: Added,
): readonly T[] {
  const same = items.find((other) => isDeepStrictEqual(other, { ...item, [key]: other[key] }))
  const id = same?.[key] ?? Math.max(...items.map((other) => other[key])) + 1
  added.ids.set(key, id)
  return same === undefined ? [...items, { ...item, [key]: id }] : items
}

function resolve<K extends IdKey>(
  items: readonly Readonly<Record<K, number>>[],
  id: number,
  key: K,
  added: Added,
): number {
  const wanted = id === LAST_ADDED ? added.ids.get(key) : id
  const found = items.find((item) => item[key] === wanted)
  if (found === undefined) throw new IcebridgeError('invalid', `The table has no ${key} ${id}.`)
  return found[key]
}

export const PREVIOUS_VERSIONS_MAX = 'write.metadata.previous-versions-max'
export const DELETE_AFTER_COMMIT = 'write.metadata.delete-after-commit.enabled'
const DEFAULT_PREVIOUS_VERSIONS = 100

/** Enters the file that `next` replaces in its log. */
export function succeed(
  previous: { readonly metadata: TableMetadata; readonly metadataLocation: string },
  next: TableMetadata,
): TableMetadata {
  const entry = {
    'timestamp-ms': previous.metadata['last-updated-ms'],
    'metadata-file': previous.metadataLocation,
  }
  const log = [...previous.metadata['metadata-log'], entry]
  const stated = Number(next.properties[PREVIOUS_VERSIONS_MAX])
  const keptCount = Number.isInteger(stated) ? Math.max(stated, 1) : DEFAULT_PREVIOUS_VERSIONS
  return { ...next, 'metadata-log': log.slice(-keptCount) }
}
