// The rows that a copy table should have for the log's records, made by the code that writes them. No I/O.
import { type Column, childrenOf } from '../../../schemas/columns/types.ts'
import type { ColumnView } from '../../../schemas/columns/view.ts'
import { poolOf } from '../../../schemas/copy/files.ts'
import { openGroup, type StoredGroup } from '../../../schemas/copy/log-group.ts'
import { matchColumns } from '../../../schemas/copy/matching.ts'
import type { CopyPlan } from '../../../schemas/copy/plan.ts'
import { Staging } from '../../../schemas/copy/staging.ts'
import { columnsOf } from '../../../schemas/copy/table-columns.ts'
import type { PageCodec } from '../../../schemas/parquet/pages.ts'
import type { Digests } from './digests.ts'
import { hashKey, keyReader, type PackedKeys, packKeys } from './key-hashes.ts'
import { type Hashing, rowHasher } from './row-hashes.ts'

/** How both sides of a comparison by rows make their hashes. */
export interface Copying extends Hashing {
  readonly plan: CopyPlan
}

/** By id, the paths of the fields that nothing in the topic fills. Others may write to them. */
export function unfilledFields(
  { schema, sources }: CopyPlan,
  topicColumns: readonly Column[],
): Map<number, string> {
  const matches = matchColumns(topicColumns, schema, sources)
  const unfilled = new Set(matches.flatMap(({ column, source }) => (source === null ? column : [])))
  const among = (columns: readonly Column[], prefix: string): [number, string][] =>
    columns.flatMap(({ id, name, type }): [number, string][] => {
      const path = prefix + name
      return unfilled.has(path) ? [[id, path]] : among(childrenOf(type), `${path}.`)
    })
  return new Map(among(columnsOf(schema), ''))
}

/** Leaves out the records that get no row: an upsert's tombstones and dead letters, and skipped misfits. */
export function digestCopies(codec: PageCodec, group: StoredGroup, copying: Copying): Digests {
  const { plan } = copying
  const staging = new Staging({ ...plan, skipsMisfits: true })
  staging.add(openGroup(codec, group), group.runs)
  const { views } = poolOf(staging.buffers, staging.rowCount)
  const hash = rowHasher(views, copying)
  const records = staging.records.filter(
    ({ index, misfit }) => index !== undefined || (misfit !== undefined && !plan.skipsMisfits),
  )
  return {
    partitions: Int32Array.from(records, ({ partition }) => partition),
    offsets: Float64Array.from(records, ({ offset }) => Number(offset)),
    // A misfit that may not be skipped is due, and equals no row.
    hashes: Uint32Array.from(records, ({ index }) => (index === undefined ? 1 : hash(index))),
    ...(plan.keyFieldIds && { keys: changedKeys(staging, views, copying) }),
  }
}

function changedKeys(
  { records }: Staging,
  views: readonly ColumnView[],
  { plan, salt }: Copying,
): PackedKeys {
  const keyOf = keyReader(views, plan.keyFieldIds ?? [])
  return packKeys(records.length, (row) => {
    const { partition, offset, index, deletes } = records[row] as Staging['records'][number]
    const cells = index === undefined ? deletes : keyOf(index)
    const key = cells && hashKey(cells, salt)
    const isTombstone = index === undefined
    return key === undefined ? undefined : { key, partition, offset: Number(offset), isTombstone }
  })
}
