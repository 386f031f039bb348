// Turns what a topic's log has beyond its table into the files that later commits would add.
import type { CopiedFile } from '../../../schemas/copy/plan.ts'
import { isKind } from '../../../schemas/errors.ts'
import { DATA, EQUALITY_DELETES } from '../../../schemas/iceberg/manifest.ts'
import type { TableMetadata } from '../../../schemas/iceberg/metadata.ts'
import type { TableSource } from '../../iceberg/service.ts'
import type { Preview } from '../../parquet/service.ts'
import type { Needs } from '../needs.ts'
import type { TableFile } from './table-sql.ts'
import { tailOf } from './tail.ts'

export interface TailFile extends TableFile {
  readonly bytes: Buffer
}

export interface TailCommit {
  /** With the columns that these files have brought. */
  readonly metadata: TableMetadata
  readonly files: readonly TailFile[]
  readonly recordCount: number
  /** Why some records are missing. */
  readonly shortfalls: readonly string[]
}

type Made = Pick<TailFile, 'bytes' | 'rowCount' | 'content' | 'equalityIds'>

const UNARRANGED = {
  spec: { 'spec-id': 0, fields: [] },
  sortOrder: { 'order-id': 0, fields: [] },
}

export async function* tailCommits(
  needs: Needs,
  source: TableSource,
  loaded: TableMetadata | undefined,
  signal: AbortSignal,
): AsyncIterable<TailCommit> {
  const { topic, offsets } = source
  if (offsets === undefined) return
  const preview = needs.parquet.previewer(topic)
  const stopped = new Set<number>()
  let metadata = loaded
  let sequence = loaded?.['last-sequence-number'] ?? 0n
  for await (const piece of tailOf(needs, topic.id, offsets, signal)) {
    const input = piece.filter(({ partition }) => !stopped.has(partition))
    if (input.length === 0) continue
    const file = await preview(input)
    metadata = needs.tableSources.grown(source, metadata, file.columns)
    const { bytes, rowCount } = file
    const { made, shortfalls } = source.isCopy
      ? await copied(needs, source, metadata, file, stopped)
      : { made: [{ bytes, rowCount, content: DATA, equalityIds: [] }], shortfalls: [] }
    sequence++
    const place = { url: `the latest records of ${topic.name}`, partition: '', sequence }
    const files = made.map((each) => ({ ...each, ...place, sizeBytes: each.bytes.length }))
    yield { metadata, files, recordCount: rowCount, shortfalls }
  }
}

/** A partition stops where the table itself will, at a record that does not fit. */
async function copied(
  { copyTables }: Needs,
  { topic }: TableSource,
  metadata: TableMetadata,
  file: Preview,
  stopped: Set<number>,
): Promise<{ made: Made[]; shortfalls: string[] }> {
  try {
    const plan = { ...copyTables.planOf(topic, metadata), ...UNARRANGED }
    const { files, misfits } = await file.copyRows(plan)
    for (const { partition } of misfits) stopped.add(partition)
    return {
      made: files.map((each) => madeOf(each, plan.keyFieldIds ?? [])),
      shortfalls: misfits.map(
        ({ partition, offset, reason }) =>
          `It lacks partition ${partition} from offset ${offset} on. ${reason}`,
      ),
    }
  } catch (error) {
    if (!isKind(error, 'invalid') && !isKind(error, 'conflict')) throw error
    return { made: [], shortfalls: [`It lacks some of the latest records. ${error.message}`] }
  }
}

function madeOf({ content, bytes }: CopiedFile, keyIds: readonly number[]): Made {
  const file = { bytes: Buffer.concat(bytes.chunks), rowCount: bytes.rowCount }
  return content === 'data'
    ? { ...file, content: DATA, equalityIds: [] }
    : { ...file, content: EQUALITY_DELETES, equalityIds: keyIds }
}
