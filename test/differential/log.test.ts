// A diskless topic answers as a classic one does.
import { beforeAll, describe, expect, test } from 'vitest'
import { startKafka } from '../support/kafka.ts'
import { BRISK } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { ALLOWED } from './allowed.ts'
import { expectSameAnswers, type Pair, SEEDS } from './compare.ts'
import { listedIn } from './manual.ts'
import {
  acrossCompaction,
  afterRefusal,
  withoutTransactions,
  withTransactions,
} from './steps/log.ts'
import { classicTarget, disklessTarget, type Target } from './target.ts'

const DAY_MS = 86_400_000

test('the manual lists exactly the differences that are allowed', async () => {
  expect(await listedIn('compatibility.md', 'Differences in answers')).toEqual(Object.keys(ALLOWED))
})

describe.skipIf(lacks('kafka'))('a diskless topic answers as Kafka does', () => {
  let worker: Worker
  let targets: Pair<Target>

  beforeAll(async () => {
    const kafka = await startKafka()
    worker = await startWorker({
      'bootstrap.servers': kafka.bootstrapServers,
      'compactor.interval.ms': DAY_MS,
    })
    targets = { reference: classicTarget(kafka), candidate: disklessTarget(worker) }
  })

  test.each(SEEDS)('without transactions, seed %i', (seed) =>
    expectSameAnswers(targets, withoutTransactions, seed, ALLOWED),
  )

  test.each(SEEDS)('with transactions, seed %i', (seed) =>
    expectSameAnswers(targets, withTransactions, seed, ALLOWED),
  )

  test('but for a higher sequence after a refusal', async () => {
    await expectSameAnswers(targets, afterRefusal, 1, ALLOWED)
    const { 'Sequences after a refusal': _, ...others } = ALLOWED
    await expect(expectSameAnswers(targets, afterRefusal, 1, others)).rejects.toThrow(
      "errorCode is 'NONE', and should be 'OUT_OF_ORDER_SEQUENCE_NUMBER'",
    )
  })

  describe('while its WAL is compacted', () => {
    beforeAll(() => worker.restart(BRISK))

    test.each(SEEDS)('seed %i', (seed) =>
      expectSameAnswers(targets, acrossCompaction, seed, ALLOWED),
    )
  })
})
