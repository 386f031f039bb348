// Runs CHAOS_SEEDS seeds of CHAOS_STEPS faults, counting up from CHAOS_SEED, on the same servers.
import { beforeAll, describe, test } from 'vitest'
import { lacks } from '../../support/needs.ts'
import { startPostgres } from '../../support/postgres.ts'
import { startS3 } from '../../support/s3.ts'
import { wholeNumberIn } from '../../support/variables.ts'
import { NEEDS, type Servers } from './rig.ts'
import { standaloneRun } from './run.ts'

const LONGEST_STEP_MS = 300_000

const first = wholeNumberIn('CHAOS_SEED', 1)
const seeds = Array.from({ length: wholeNumberIn('CHAOS_SEEDS', 2) }, (_, n) => first + n)
const steps = wholeNumberIn('CHAOS_STEPS', 5)

describe.skipIf(lacks(...NEEDS))('a standalone cluster', () => {
  let servers: Servers
  beforeAll(async () => {
    const [postgres, s3] = await Promise.all([startPostgres(), startS3()])
    servers = { postgres, s3 }
  })

  test.each(seeds)(
    'keeps every promise with seed %i',
    async (seed) => {
      const startedMs = performance.now()
      const summary = await standaloneRun(servers, seed, steps)
      const seconds = Math.round((performance.now() - startedMs) / 1000)
      process.stdout.write(`Seed ${seed} is clean after ${seconds} s: ${summary}\n`)
    },
    Math.min((steps + 3) * LONGEST_STEP_MS, 2 ** 31 - 1),
  )
})
