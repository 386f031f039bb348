// A mirror whose log starts inside a transactional batch can be compacted, and cut back.
import { expect, test } from 'vitest'
import { committedOnly } from '../../../plugins/compactor/committed.ts'
import { MIRRORING } from '../../../plugins/topics/service.ts'
import { readBatchHeader, splitBatches } from '../../../schemas/kafka/batch.ts'
import { encodeMarker } from '../../../schemas/kafka/marker.ts'
import { batch, within } from '../log/batches.ts'
import { createTopic, freshSite, LEASE, startLog } from '../log/harness.ts'

/** Kafka's log starts at 11, inside an open transaction's batch of offsets 10 to 12. */
async function started() {
  const worker = await startLog(await freshSite('sqlite'))
  const topic = await createTopic(worker, 1, {}, MIRRORING)
  const copy = (from: bigint, to: bigint, batches: Buffer) =>
    worker.log.copy([{ topic, partition: 0, from, to, batches }], LEASE)
  await copy(0n, 11n, Buffer.alloc(0))
  await copy(11n, 13n, batch(['a', 'b', 'c'], { ...within(1, 0), baseOffset: 10n }))
  return { ...worker, topic, copy }
}

test.each([
  { isCommit: true, rowCount: 3 },
  { isCommit: false, rowCount: 0 },
])('a job takes $rowCount rows of it', async ({ isCommit, rowCount }) => {
  const { offsets, log, topic, copy } = await started()
  const place = { baseOffset: 13n, producerId: 1n, producerEpoch: 0 }
  await copy(13n, 14n, encodeMarker({ isCommit, coordinatorEpoch: 0 }, 1000n, place))
  const extents = await offsets.walExtents(topic.id, 2 ** 20)
  const input = await committedOnly(offsets, topic, extents, await log.readExtents(extents))
  const headers = input?.flatMap(({ batches }) =>
    splitBatches(batches).map((one) => readBatchHeader(one)),
  )
  expect(headers?.map(({ recordCount }) => recordCount)).toEqual([rowCount, 1])
})

test('a cancel can drop it while it is undecided', async () => {
  const { offsets, topic } = await started()
  const ends = [{ partition: 0, endOffset: 11n, leaderEpoch: 0 }]
  const truncation = { topic, lease: LEASE, ends, floors: [11n], takesFiles: false }
  expect(await offsets.truncate(truncation)).toBe('done')
  expect(await offsets.bounds(topic.id)).toMatchObject([{ highWatermark: 11n, compactedTo: 11n }])
})
