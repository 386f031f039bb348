// A Kafka Streams application with exactly_once_v2 counts exactly with no Kafka behind the worker.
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
import { createTopic } from '../support/kafka.ts'
import { BRISK, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { readTable } from '../support/table.ts'
import { startWorker } from '../support/worker.ts'

describe.skipIf(lacks('kafka', 'python'))('Kafka Streams on a standalone worker', () => {
  test('counts exactly when the worker is killed, and then itself', {
    timeout: 900_000,
  }, async () => {
    const worker = await startWorker(BRISK)
    await createTopic(worker, TOPICS.input, { partitions: 2 })
    await createTopic(worker, TOPICS.output, { partitions: 2 })
    const lines = await startLines(worker)
    const totals = await startTotals(worker)
    const first = await startWordCount(worker)
    await untilCounted(lines, totals, first)

    for (let kills = 0; kills < 2; kills++) {
      await worker.kill()
      await worker.restart()
      await untilCounted(lines, totals, first)
    }

    await first.stop('SIGKILL')
    const second = await startWordCount(worker)
    await untilCounted(lines, totals, second)
    expect(second.restored).toBeGreaterThanOrEqual(7 + 211)

    await lines.stop()
    const wordCount = lines.sent.length * 2
    await eventually(() => totals.received.length >= wordCount)
    expect([lines, totals, first, second].flatMap(({ errors }) => errors)).toEqual([])
    expectExact(lines, totals.received)

    await eventually(async () => (await statusOf(worker, TOPICS.output)).table_rows >= wordCount)
    const settings = { 'isolation.level': 'read_committed' }
    expectExact(lines, await readTopic(worker, TOPICS.output, { settings }))
    const { rows } = await readTable(worker, (await statusOf(worker, TOPICS.output)).table)
    expectExact(
      lines,
      rows.map((row) => ({ key: row._kafka_key, value: `{"count":${row.count}}` })),
    )
    for (const topic of Object.values(TOPICS)) {
      expect(await statusOf(worker, topic)).toMatchObject({ alarms: [] })
      expect(await worker.cli('verify', topic), topic).toMatchObject({ status: 0 })
    }
  })
})
