// Declares the tests that compare a standalone worker with a Kafka broker.
import { beforeAll, describe, expect, test } from 'vitest'
import { startKafka } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { startWorker } from '../support/worker.ts'
import { ALLOWED } from './allowed.ts'
import { type Allowed, expectSameAnswers, type Pair, SEEDS } from './compare.ts'
import { listedIn } from './manual.ts'
import type { Family } from './step.ts'
import { classicTarget, standaloneTarget, type Target } from './target.ts'

type Settings = Readonly<Record<string, string | number>>

export interface Comparison {
  /** By the title of its tests. Each is played with every seed. */
  readonly families: Readonly<Record<string, Family>>
  /** Beyond those of a diskless topic, with the table in `docs/` that has to name them. */
  readonly differences?: {
    readonly allowed: Allowed
    readonly page: string
    readonly heading: string
  }
  /** For the broker and the worker alike. */
  readonly settings?: Settings
  readonly kafkaSettings?: Settings
  readonly workerSettings?: Settings
}

const DAY_MS = 86_400_000

export function compareStandalone(comparison: Comparison): void {
  const { families, differences, kafkaSettings, workerSettings } = comparison
  const settings = { 'auto.create.topics.enable': 'false', ...comparison.settings }
  const allowed = { ...ALLOWED, ...differences?.allowed }

  if (differences) {
    test('the manual lists exactly the differences that are allowed', async () => {
      const listed = await listedIn(differences.page, differences.heading)
      expect(listed).toEqual(Object.keys(differences.allowed))
    })
  }

  describe.skipIf(lacks('kafka'))('a standalone worker answers as Kafka does', () => {
    let targets: Pair<Target>

    beforeAll(async () => {
      const [kafka, worker] = await Promise.all([
        startKafka({ settings: { ...settings, ...kafkaSettings } }),
        startWorker({ 'compactor.interval.ms': DAY_MS, ...settings, ...workerSettings }),
      ])
      targets = { reference: classicTarget(kafka), candidate: standaloneTarget(worker) }
    })

    for (const [title, family] of Object.entries(families)) {
      test.each(SEEDS)(`${title}, seed %i`, (seed) =>
        expectSameAnswers(targets, family, seed, allowed),
      )
    }
  })
}
