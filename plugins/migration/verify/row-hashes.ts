// Hashes a table's rows by field id and value, so that no encoding or order of columns matters. No I/O.
import { crc32 } from '@node-rs/crc32'
import type { ColumnView } from '../../../schemas/columns/view.ts'
import { mixWide } from './digests.ts'

export interface Hashing {
  readonly salt: number
  /** These fields are left out, with all that is nested in them. */
  readonly skippedIds: ReadonlySet<number>
}

type Hasher = (index: number) => number

/**
 * A row's hash is the sum of its columns', so they may be read a few at a time. A null adds nothing,
 * and so equals a field that the file is too old to have.
 */
export function rowHasher(views: readonly ColumnView[], hashing: Hashing): Hasher {
  const fields = views
    .filter(({ column }) => !hashing.skippedIds.has(column.id))
    .map((view) => ({ view, id: view.column.id, hash: valueHasher(view, hashing) }))
  return (index) => {
    let sum = 0
    for (const { view, id, hash } of fields) {
      if (view.has(index)) sum = (sum + mixWide(hash(index), id)) >>> 0
    }
    return sum
  }
}

function valueHasher(view: ColumnView, hashing: Hashing): Hasher {
  const { name, type } = view.column
  const { salt } = hashing
  // Its wording names types, which may have been widened since.
  if (name === '_kafka_error') return () => salt
  if (type === 'boolean') return (index) => salt + Number(view.boolean(index))
  if (type === 'float' || type === 'double') {
    // Java rewrites every NaN as the same one.
    return (index) => (Number.isNaN(view.float(index)) ? salt : crc32(view.bytes(index), salt))
  }
  if (typeof type === 'string') return (index) => crc32(view.bytes(index), salt)
  const hashChildren = rowHasher(view.children, hashing)
  if (type.kind === 'struct') return hashChildren
  const isOrdered = type.kind === 'list'
  return (index) => {
    const start = view.start(index)
    let sum = salt
    for (let element = start; element < view.end(index); element++) {
      sum = (sum + mixWide(hashChildren(element), isOrdered ? element - start + 1 : 1)) >>> 0
    }
    return sum
  }
}
