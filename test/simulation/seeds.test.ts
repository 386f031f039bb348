// Runs SIMULATION_SEEDS seeds, counting up from SIMULATION_SEED.
import { expect, test } from 'vitest'
import { wholeNumberIn } from '../support/variables.ts'
import { judge } from './judge.ts'
import { simulate } from './run.ts'

const first = wholeNumberIn('SIMULATION_SEED', 1)
const seeds = Array.from({ length: wholeNumberIn('SIMULATION_SEEDS', 10) }, (_, n) => first + n)

test.each(seeds)(
  'seed %i keeps every promise',
  async (seed) => {
    const outcome = await simulate(seed)
    const counts = { records: outcome.sent.length, ...outcome.faultCounts }
    console.log(`Seed ${seed}: ${JSON.stringify(counts)}`)
    const advice = `Repeat it with SIMULATION_SEED=${seed} SIMULATION_SEEDS=1 TEST_LOG=warn`
    expect([...outcome.errors, ...judge(outcome)], advice).toEqual([])
  },
  300_000,
)
