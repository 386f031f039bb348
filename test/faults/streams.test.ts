// A Kafka Streams application with exactly_once_v2 runs on while each of its topics migrates.
import { describe, expect, test } from 'vitest'
import { readTopic } from '../drivers/consumer.ts'
import {
  expectExact,
  startLines,
  startTotals,
  startWordCount,
  TOPICS,
  untilCounted,
} from '../drivers/word-count.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, startKafka } from '../support/kafka.ts'
import { BRISK, migrate, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { readTable } from '../support/table.ts'
import { startWorker } from '../support/worker.ts'

const COMMITTED = { settings: { 'isolation.level': 'read_committed' } }

describe.skipIf(lacks('kafka', 'python'))('Kafka Streams', () => {
  test.each([2, 1])(
    'counts exactly through a migration, in transaction version %i',
    async (version) => {
      const kafka = await startKafka({
        formatArgs: ['--feature', `transaction.version=${version}`],
      })
      const worker = await startWorker({ ...BRISK, 'bootstrap.servers': kafka.bootstrapServers })
      await createTopic(kafka, TOPICS.input, { partitions: 2 })
      await createTopic(kafka, TOPICS.output, { partitions: 2 })
      const lines = await startLines(worker)
      const totals = await startTotals(worker)
      const first = await startWordCount(worker)

      await untilCounted(lines, totals, first)
      for (const topic of Object.values(TOPICS)) {
        await migrate(worker, topic)
        await untilCounted(lines, totals, first)
      }

      // The state must come back from Parquet files that key compaction has rewritten.
      await eventually(async () => {
        const changelog = await readTopic(worker, TOPICS.changelog, COMMITTED)
        expect(changelog.length).toBeLessThan(totals.received.length / 2)
      })
      await first.stop('SIGKILL')
      const second = await startWordCount(worker)
      await untilCounted(lines, totals, second)
      expect(second.restored).toBeGreaterThanOrEqual(7 + 211)

      await lines.stop()
      await eventually(() => totals.received.length >= lines.sent.length * 2)
      expect([lines, totals, first, second].flatMap(({ errors }) => errors)).toEqual([])
      expectExact(lines, totals.received)

      const { table } = await eventually(async () => {
        const status = await statusOf(worker, TOPICS.output)
        expect(status.table_rows).toBe(lines.sent.length * 2)
        return status
      })
      expectExact(lines, await readTopic(worker, TOPICS.output, COMMITTED))
      const { rows } = await readTable(worker, table)
      expectExact(
        lines,
        rows.map((row) => ({ key: row._kafka_key, value: `{"count":${row.count}}` })),
      )
      for (const topic of Object.values(TOPICS)) {
        expect(await statusOf(worker, topic)).toMatchObject({ phase: 'diskless', alarms: [] })
        expect(await worker.cli('verify', topic), topic).toMatchObject({ status: 0 })
      }
      await second.stop('SIGKILL')
      await Promise.all([totals.stop(), worker.stop()])
      await kafka.stop()
    },
  )
})
