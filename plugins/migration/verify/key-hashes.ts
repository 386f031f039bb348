// Reduces the key of an upsert table's row to one number. No I/O.
import { createHash } from 'node:crypto'
import type { ColumnView } from '../../../schemas/columns/view.ts'
import { cellReader, identityOf } from '../../../schemas/copy/cells.ts'
import { type Key, keyFields } from '../../../schemas/copy/keys.ts'
import { nodeAt } from '../../../schemas/copy/table-columns.ts'

export interface KeyedPlace {
  /** From 0 to 1. */
  readonly key: number
  /** Both are -1 for a row that has no place. */
  readonly partition: number
  readonly offset: number
  /** Only in the log. */
  readonly isTombstone?: boolean
}

/** Four numbers for each place, since objects are slow to pass between threads. */
export type PackedKeys = Float64Array

/** A row may have no key. */
export function packKeys(
  rowCount: number,
  placeOf: (row: number) => KeyedPlace | undefined,
): PackedKeys {
  const packed = new Float64Array(rowCount * 4)
  let end = 0
  for (let row = 0; row < rowCount; row++) {
    const place = placeOf(row)
    if (place === undefined) continue
    packed.set([place.key, place.partition, place.offset, place.isTombstone ? 1 : 0], end)
    end += 4
  }
  return packed.subarray(0, end)
}

export function* unpackKeys(packed: PackedKeys): Generator<KeyedPlace> {
  for (let at = 0; at < packed.length; at += 4) {
    const [key = 1, partition = -1, offset = -1, flag] = packed.subarray(at, at + 4)
    yield { key, partition, offset, isTombstone: flag === 1 }
  }
}

/** Nothing for a key with a null in it: some of those replace no row, and some are misfits. */
export function hashKey(key: Key, salt: number): number | undefined {
  if (key.includes(null)) return undefined
  const digest = createHash('sha256')
    .update(`${salt};${identityOf(key)}`)
    .digest()
  return Number(digest.readBigUInt64BE() >> 11n) / 2 ** 53
}

export function keyReader(
  views: readonly ColumnView[],
  ids: readonly number[],
): (row: number) => Key {
  const columns = views.map(({ column }) => column)
  const parts = keyFields(columns, ids).map((field) => ({
    read: cellReader(nodeAt(views, field)),
    // A required field of a null struct reads as present.
    lineage: field.steps.map((_, depth) =>
      nodeAt(views, { ...field, steps: field.steps.slice(0, depth + 1) }),
    ),
  }))
  return (row) =>
    parts.map(({ read, lineage }) => (lineage.every((view) => view.has(row)) ? read(row) : null))
}
