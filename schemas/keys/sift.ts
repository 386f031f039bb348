// Writes a row group again without the records that a cleaning removes, cell by cell.
import { RecordCursor } from '../kafka/record-cursor.ts'
import { closeChecked, type Regrouped, runsOf, type SourceBlock } from '../merge/regroup.ts'
import { RowCopier } from '../merge/row-copier.ts'
import type { PageCodec } from '../parquet/pages.ts'
import { GroupWriter } from '../rows/group-writer.ts'
import { batchesOf } from '../rows/input.ts'
import { tableColumns } from '../rows/kafka-columns.ts'
import { decodeManifest } from '../rows/replay-manifest.ts'
import { type Sieve, thinnerOf } from './survivors.ts'

/** One block, or none if no record is left. */
export interface Sifted extends Regrouped {
  readonly removedRows: number
  /** By partition, the share of its batches' bytes that is left. */
  readonly shares: ReadonlyMap<number, number>
}

/** Nothing if every record stays. The old block and the new are both replayed against their CRCs. */
export function sift(codec: PageCodec, source: SourceBlock, sieve: Sieve): Sifted | undefined {
  const { valueColumns } = decodeManifest(source.manifest)
  const thin = thinnerOf(sieve)
  let removedRows = 0
  const shares = new Map<number, number>()
  const left = runsOf(codec, source, tableColumns(valueColumns)).flatMap((run) => {
    const { partition, views, keepsOriginals } = run
    let nextRow = run.firstRow
    return [...batchesOf([run])].flatMap((input, number) => {
      const { batch, places } = thin(input)
      const firstRow = nextRow
      nextRow += input.cursor.header.recordCount
      removedRows += nextRow - firstRow - places.length
      if (places.length === 0) return []
      shares.set(partition, (shares.get(partition) ?? 0) + batch.length / run.batches.length)
      const origin = { views, keepsOriginals, firstRow, places, isPlain: run.isPlain(number) }
      return [{ partition, batch, origin }]
    })
  })
  if (removedRows === 0) return undefined
  if (left.length === 0) return { blocks: [], spans: [], removedRows, shares }

  const rows = new RowCopier(valueColumns)
  const groups = new GroupWriter(rows, codec, Number.POSITIVE_INFINITY)
  for (const { partition, batch, origin } of left) {
    rows.origin = origin
    groups.add({ partition, batch, cursor: new RecordCursor(batch) })
  }
  return { ...closeChecked(codec, source.manifest, groups), removedRows, shares }
}
