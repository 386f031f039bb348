// Decides which bytes of a copy table's Parquet file to read together, whoever wrote it. No I/O.
import { pruned } from '../../../schemas/copy/keys.ts'
import { columnsOf } from '../../../schemas/copy/table-columns.ts'
import {
  type ChunkSum,
  type FileEnds,
  type OpenedFile,
  openFile,
} from '../../../schemas/parquet/checksums.ts'
import { encodeFooter, type Footer, type RowGroup } from '../../../schemas/parquet/footer.ts'
import { withoutColumns } from '../../../schemas/parquet/null-columns.ts'
import { packChunks } from '../../../schemas/parquet/packing.ts'
import { withRowGroups } from '../../../schemas/parquet/row-groups.ts'
import { nodesOf } from '../../../schemas/parquet/schema.ts'
import type { ByteRange } from '../../storage/service.ts'
import type { RowReading } from './stored-rows.ts'

/** Uncompressed. Engines write far larger row groups. One column alone may go past it. */
const MAX_PART_BYTES = 32 * 2 ** 20
/** A dictionary stores a repeated value in a few bits, and decoding repeats it. */
const MIN_VALUE_BYTES = 16

/** Some columns of a row group, with the rows' places. `footer` describes `ranges`, back to back. */
export interface Part {
  readonly ranges: readonly ByteRange[]
  readonly sums: readonly ChunkSum[]
  readonly footer: Uint8Array
}

/** The parts of each row group. None for a file from before the table had the places. */
export function partsOf(ends: FileEnds, { ids, plan, skippedIds }: RowReading): Part[][] {
  const file = openFile(ends)
  const whole = file.footer
  const columns = topColumns(whole)
  const others = columns.filter(({ fieldId }) => ![ids.partition, ids.offset].includes(fieldId))
  if (columns.length - others.length < 2) return []
  const current = new Set(plan.schema.fields.map(({ id }) => id))
  const compared = others.flatMap(({ fieldId, name }) =>
    current.has(fieldId) && !skippedIds.has(fieldId) ? name : [],
  )
  return whole.rowGroups
    .filter(({ rowCount }) => rowCount > 0)
    .map((group) =>
      divided(group, compared).map((names) => {
        const rest = others.flatMap(({ name }) => (names.has(name) ? [] : name))
        return packed(file, withoutColumns(withRowGroups(whole, [group]), rest))
      }),
    )
}

/** One part for each row group, with the key and the places. */
export function keyPartsOf(ends: FileEnds, { ids, plan }: RowReading): Part[] {
  const file = openFile(ends)
  const whole = file.footer
  const keyIds = pruned(columnsOf(plan.schema), plan.keyFieldIds ?? []).map(({ id }) => id)
  const kept = new Set([...keyIds, ids.partition, ids.offset])
  const rest = topColumns(whole).flatMap(({ fieldId, name }) => (kept.has(fieldId) ? [] : name))
  const footer = withoutColumns(whole, rest)
  return footer.rowGroups
    .filter(({ rowCount, columns }) => rowCount > 0 && columns.length > 0)
    .map((group) => packed(file, withRowGroups(footer, [group])))
}

function topColumns({ schema }: Footer): { fieldId: number; name: string }[] {
  return nodesOf(schema).flatMap(({ path, element: { fieldId = -1, name } }) =>
    path.length === 1 ? { fieldId, name } : [],
  )
}

function divided({ columns }: RowGroup, names: readonly string[]): Set<string>[] {
  const sizes = new Map<string, number>()
  for (const { chunk } of columns) {
    const [name = ''] = chunk.path
    const decodedBytes = Math.max(chunk.uncompressedBytes, chunk.valueCount * MIN_VALUE_BYTES)
    sizes.set(name, (sizes.get(name) ?? 0) + decodedBytes)
  }
  const parts = [new Set<string>()]
  let partBytes = 0
  for (const name of names) {
    const sizeBytes = sizes.get(name) ?? 0
    if (partBytes > 0 && partBytes + sizeBytes > MAX_PART_BYTES) {
      parts.push(new Set())
      partBytes = 0
    }
    parts.at(-1)?.add(name)
    partBytes += sizeBytes
  }
  return parts
}

function packed(file: OpenedFile, footer: Footer): Part {
  const { ranges, footer: moved } = packChunks(footer, 1)
  return { ranges, sums: file.sumsOf(footer), footer: new Uint8Array(encodeFooter(moved)) }
}
