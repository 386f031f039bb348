// Feeds a parser mutations of valid inputs, and fails on a foreign error, a hang or an outsized allocation.
import { getHeapStatistics } from 'node:v8'
import { createContext, Script } from 'node:vm'
import { IcebridgeError } from '../../schemas/errors.ts'
import { Dice } from '../support/dice.ts'
import { mutate } from './mutations.ts'

export const SEED = Number(process.env.FUZZ_SEED ?? 1)
export const RUNS = Number(process.env.FUZZ_RUNS ?? 2000)

const HANG_MS = 10_000
/** Above the garbage that an ordinary call leaves between two collections. */
const SPARE_BYTES = 96 * 2 ** 20
const BYTES_PER_INPUT_BYTE = 200
const SHOWN_BYTES = 2048

export interface Target {
  /** Valid inputs: `parse` must accept each as it is. */
  readonly seeds: readonly (Uint8Array | string)[]
  /** May be asynchronous, but a loop that spins after its first `await` cannot be interrupted. */
  parse(input: Buffer): unknown
  /** Words of the format, which mutations insert. */
  readonly words?: readonly string[]
  /** What any input may allocate, for a parser whose stated limit is above the default. */
  readonly spareBytes?: number
  readonly hangMs?: number
  /** By default `RUNS`. */
  readonly runs?: number
}

export interface Tally {
  accepted: number
  refused: number
}

// A script's timeout is the one way to interrupt a loop on this thread.
const CALL = new Script('call()')
const sandbox = createContext({})

async function withinTime(call: () => unknown, timeoutMs: number): Promise<void> {
  sandbox.call = call
  const result: unknown = CALL.runInContext(sandbox, { timeout: timeoutMs })
  let timer: NodeJS.Timeout | undefined
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`timed out after ${timeoutMs}ms`)), timeoutMs)
  })
  await Promise.race([result, late]).finally(() => clearTimeout(timer))
}

/** The peak of resident memory shows what native code takes, and what was collected meanwhile. */
function watchMemory(): () => number {
  const held = (): number => {
    const heap = getHeapStatistics()
    return heap.used_heap_size + heap.external_memory
  }
  const peak = (): number => process.resourceUsage().maxRSS * 1024
  const [heldBefore, peakBefore] = [held(), peak()]
  return () => Math.max(held() - heldBefore, peak() - peakBefore)
}

async function judge(target: Target, input: Buffer): Promise<keyof Tally> {
  const grownBytes = watchMemory()
  let outcome: keyof Tally = 'accepted'
  try {
    await withinTime(() => target.parse(Buffer.from(input)), target.hangMs ?? HANG_MS)
  } catch (error) {
    if (!(error instanceof IcebridgeError)) throw error
    outcome = 'refused'
  }
  const allocatedBytes = grownBytes()
  if (allocatedBytes > (target.spareBytes ?? SPARE_BYTES) + BYTES_PER_INPUT_BYTE * input.length) {
    throw new Error(`allocated ${allocatedBytes} bytes`)
  }
  return outcome
}

/** Run `n` uses the seed `FUZZ_SEED + n` and nothing else, so one run can be repeated alone. */
export async function fuzz(target: Target): Promise<Tally> {
  const seeds = target.seeds.map((seed) => Buffer.from(seed))
  for (const seed of seeds) await target.parse(Buffer.from(seed))
  const tally: Tally = { accepted: 0, refused: 0 }
  for (let seed = SEED; seed < SEED + (target.runs ?? RUNS); seed++) {
    const input = mutate(new Dice(seed), { seeds, words: target.words })
    try {
      tally[await judge(target, input)]++
    } catch (cause) {
      const lines = [
        String(cause).slice(0, 500),
        `Input (${input.length} bytes): ${input.toString('hex', 0, SHOWN_BYTES)}`,
        `As text: ${JSON.stringify(input.toString('utf8', 0, SHOWN_BYTES / 4))}`,
        `Repeat: FUZZ_SEED=${seed} FUZZ_RUNS=1 npm run test:fuzz`,
      ]
      throw new Error(lines.join('\n'), { cause })
    }
  }
  return tally
}
