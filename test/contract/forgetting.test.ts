// What the database forgets, and that a worker which comes late does no harm, on every database.
import { sql } from 'kysely'
import { beforeAll, describe, expect, test } from 'vitest'
import { commit } from '../../plugins/offset-map/commit.ts'
import type { MapContext } from '../../plugins/offset-map/context.ts'
import { REMEMBER_COMMITTED_MS } from '../../plugins/offset-map/objects.ts'
import { prepareStatements } from '../../plugins/offset-map/statements.ts'
import { readBatchHeader } from '../../schemas/kafka/batch.ts'
import { DIALECTS } from '../support/database.ts'
import { batch } from '../unit/log/batches.ts'
import { createTopic, freshSite, type LogWorker, outage, startLog } from '../unit/log/harness.ts'

/** Its first transaction commits and loses its reply, so long ago that the object's row is gone. */
function frozenInDoubt({ database, topics }: LogWorker, key: string): MapContext {
  const statements = prepareStatements(database)
  let agoMs = BigInt(REMEMBER_COMMITTED_MS)
  return {
    topics,
    cluster: { fence: async () => undefined },
    producerExpiryMs: 86_400_000,
    signal: new AbortController().signal,
    statements: {
      ...statements,
      async lockPartitions(transaction, keys) {
        const rows = await statements.lockPartitions(transaction, keys)
        return rows.map((row) => ({ ...row, now_ms: row.now_ms - agoMs }))
      },
    },
    database: {
      ...database,
      async transaction(work) {
        const result = await database.transaction(work)
        if (agoMs === 0n) return result
        agoMs = 0n
        await sql`delete from log_objects where object_key = ${key}`.execute(database.sql)
        return outage()
      },
    },
  }
}

describe.each(DIALECTS)('on %s', (dialect) => {
  let worker: LogWorker

  beforeAll(async () => {
    worker = await startLog(await freshSite(dialect))
  })

  test('a commit in doubt is not repeated once its object may have been forgotten', async () => {
    const { id: topicId, epoch: routeEpoch } = await createTopic(worker)
    const records = batch(['a'])
    const header = readBatchHeader(records)
    const produced = [{ topicId, partition: 0, routeEpoch, position: 0, header }]
    const object = { key: 'wal/late', sizeBytes: records.length, createdMs: Date.now() }
    const context = frozenInDoubt(worker, object.key)
    await expect(commit(context, { ...object, produced, mirrored: [] })).rejects.toThrow(/too late/)
    expect(await worker.offsets.bounds(topicId)).toMatchObject([{ highWatermark: 1n }])
  })

  test("deleting a topic drops its alarms and the plugins' rows, and keeps its epoch", async () => {
    const { topics } = worker
    const [doomed, other] = [await createTopic(worker), await createTopic(worker)]
    const dropped: string[] = []
    topics.whenDeleting(async (_, topicId) => void dropped.push(topicId))
    for (const { id } of [doomed, other]) await topics.alarm(id, 'trouble', 'Something is wrong.')
    await topics.delete(doomed.id)
    expect(dropped).toEqual([doomed.id])
    expect(await topics.alarms(doomed.id)).toEqual([])
    expect(await topics.alarms(other.id)).toHaveLength(1)
    expect(topics.byId(doomed.id)).toMatchObject({ deleted: true, epoch: doomed.epoch + 1 })
  })
})
