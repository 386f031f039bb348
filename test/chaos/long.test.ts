// The long fault run. CHAOS_SEED and CHAOS_STEPS choose it; without a seed, each run has a new one.
import { randomInt } from 'node:crypto'
import { test } from 'vitest'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import { NEEDS } from './rig.ts'
import { faultRun } from './run.ts'

const LONGEST_STEP_MS = 600_000

const seed = wholeNumberIn('CHAOS_SEED', randomInt(2 ** 31))
const steps = wholeNumberIn('CHAOS_STEPS', 32)

test.skipIf(lacks(...NEEDS))(
  `seed ${seed} loses, repeats and leaks nothing in ${steps} steps`,
  () => faultRun(seed, steps),
  Math.min((steps + 2) * LONGEST_STEP_MS, 2 ** 31 - 1),
)
