// Whatever makes something new of a stored object reports a flipped bit, and never passes it on.
import { expect, test } from 'vitest'
import type { ParquetExtent } from '../../plugins/offset-map/service.ts'
import type { MergedFile, WrittenFile } from '../../plugins/parquet/service.ts'
import { decodeEntry, encodeEntry } from '../../plugins/recovery/entry.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { message, planFor } from '../unit/copy/rig.ts'
import { startParquet, TOPIC } from '../unit/parquet/harness.ts'
import { sweepFlips } from './flip-sweep.ts'

const STRIDE_BYTES = 23

const { parquet, objects } = await startParquet(
  {},
  { 'parquet.threads': '1', 'parquet.row.group.bytes': '1024' },
)
let copyCount = 0

/** A batch of 20 fills a row group, which a merge moves as it is. One of 2 is encoded again. */
function write(baseOffset: bigint, recordCount: number): Promise<WrittenFile> {
  const records = Array.from({ length: recordCount }, (_, id) =>
    message({ id, note: `order number ${id}` }, `key ${id % 2}`),
  )
  return parquet.write(TOPIC, [{ partition: 0, batches: encodeRecords(records, { baseOffset }) }])
}

function located(key: string, { spans }: WrittenFile): MergedFile {
  const extents = spans.map((span): ParquetExtent => ({ ...span, kind: 'parquet', objectKey: key }))
  return { key, extents }
}

/** `use` gets each spoilt file under a key of its own, of which no cache knows. */
async function sweep(written: WrittenFile, use: (file: MergedFile) => Promise<unknown>) {
  const { key } = written.file
  const read = async (bytes: Buffer): Promise<unknown> => {
    const file = located(`${key}-${copyCount++}`, written)
    await objects.put(file.key, [bytes])
    return use(file).finally(() => objects.delete([file.key]))
  }
  const outcome = await sweepFlips(key, await objects.get(key), [read], STRIDE_BYTES)
  expect(outcome.mishandled).toEqual([])
  expect(outcome.reportedCount).toBeGreaterThan(0)
}

test.each([20, 2])('a merge of a file with %i records', async (recordCount) => {
  const next = await write(BigInt(recordCount), 2)
  await sweep(await write(0n, recordCount), async (file) => {
    const merged = await parquet.merge(TOPIC.id, [file, located(next.file.key, next)])
    return objects.get(merged.file.key)
  })
})

test('key compaction', async () => {
  const pass = { cleanedTo: [0], expiredTo: [0], maxKeys: 100, maxMapBytes: 2 ** 16 }
  await sweep(await write(0n, 20), async (file) => {
    const cleaner = parquet.keyCleaner(TOPIC.id, pass)
    await cleaner.map(file)
    const cleaned = (await cleaner.clean(file)) as WrittenFile
    return objects.get(cleaned.file.key)
  })
})

test('a copy table', async () => {
  const plan = planFor({ columns: { id: 'long', note: 'string' } })
  await sweep(await write(0n, 20), ({ extents }) => parquet.copyRows(TOPIC.id, extents, plan))
})

test("a table's commit", async () => {
  const written = await write(0n, 20)
  await sweep(written, ({ key }) => parquet.metrics({ ...written.file, key }))
})

test("a recovery's survey of a file", async () => {
  await sweep(await write(0n, 20), async ({ key }) => {
    const headers: unknown[] = []
    const { spans, valueColumns } = await parquet.survey(key, (_, header) => headers.push(header))
    return { spans, valueColumns, headers }
  })
})

test("a recovery's journal", async () => {
  const extent = {
    ...({ kind: 'wal', partition: 3, objectKey: 'wal/a', objectBytes: 900 } as const),
    ...{ firstOffset: 40n, endOffset: 44n, maxTimestamp: -1n, logBytes: 700, leaderEpoch: 2 },
    range: { position: 100, sizeBytes: 700 },
  }
  const entry = encodeEntry({ topics: [], receipts: [{ key: 'wal/a', extents: [['t', extent]] }] })
  const read = async (bytes: Buffer) => decodeEntry('journal/1', bytes)
  const outcome = await sweepFlips('journal/1', entry, [read])
  expect(outcome).toEqual({ mishandled: [], reportedCount: entry.length })
})
