// The fuzzer finds faults that are planted in a parser, and lets a sound one pass.
import { afterEach, expect, test, vi } from 'vitest'
import { IcebridgeError } from '../../schemas/errors.ts'

const SEEDS = [Buffer.from('00000003616263', 'hex')]

type Fault = (length: number) => unknown

async function fuzzWith(onBadLength: Fault, { seed = '1', runs = '300', hangMs = 60_000 } = {}) {
  vi.stubEnv('FUZZ_SEED', seed).stubEnv('FUZZ_RUNS', runs).resetModules()
  // Loading it anew must not give it another error class than ours.
  vi.doMock('../../schemas/errors.ts', () => ({ IcebridgeError }))
  const { fuzz } = await import('./fuzzer.ts')
  const parse = (input: Buffer): unknown => {
    const length = input.length < 4 ? 0 : input.readInt32BE()
    return length > input.length ? onBadLength(length) : input.subarray(4, 4 + length)
  }
  return fuzz({ seeds: SEEDS, parse, hangMs })
}

afterEach(() => void vi.unstubAllEnvs())

test('a sound parser passes, having accepted some inputs and refused others', async () => {
  const { accepted, refused } = await fuzzWith(() => {
    throw new IcebridgeError('invalid', 'Too long.')
  })
  expect(Math.min(accepted, refused)).toBeGreaterThan(20)
})

test.for<[string, Fault, RegExp]>([
  ['a foreign error', (length) => Buffer.alloc(4).readUInt8(length), /^RangeError/],
  ['a foreign rejection', () => Promise.reject(new TypeError('planted')), /^TypeError/],
  ['a buffer as long as the input says', (length) => Buffer.allocUnsafe(length), /allocated/],
  ['a huge array', () => new Array(20_000_000).fill(0.5), /allocated/],
])('catches %s', async ([, fault, finding]) => {
  await expect(fuzzWith(fault)).rejects.toThrow(finding)
})

test.for<[string, Fault]>([
  ['an endless loop', () => new Function('for (;;);')()],
  ['a promise that never settles', () => new Promise(() => undefined)],
])('catches %s', async ([, fault]) => {
  await expect(fuzzWith(fault, { hangMs: 1000 })).rejects.toThrow('timed out')
})

test('a failure shows its input, and the seed that it names repeats it', async () => {
  const fault = (): Promise<never> => Promise.reject(new TypeError('planted'))
  const first = String(await fuzzWith(fault).catch((error) => error))
  expect(first).toMatch(/Input \(\d+ bytes\): [0-9a-f]+\n/)
  const seed = /FUZZ_SEED=(\d+) FUZZ_RUNS=1 /.exec(first)?.[1]
  expect(String(await fuzzWith(fault, { seed, runs: '1' }).catch((error) => error))).toBe(first)
})
