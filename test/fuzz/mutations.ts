// The ways in which the fuzzer spoils a valid input.
import type { Dice } from '../support/dice.ts'

/** Lengths and counts at the edges of what fixed-width integers and varints hold. */
const EDGES = [
  ...['00', '01', '7f', '80', 'fe', 'ff', '7fff', '8000', 'fffe', 'ffff'],
  ...[
    '00000000',
    '10000000',
    '00000010',
    '7fffffff',
    'ffffff7f',
    '80000000',
    'fffffffe',
    'ffffffff',
  ],
  ...['7fffffffffffffff', '8000000000000000', 'ffffffffffffffff'],
  ...['80808040', 'feffffff07', 'ffffffff07', 'feffffff0f', 'ffffffff0f', 'ffffffff7f'],
  ...['feffffffffffffffff01', 'ffffffffffffffffff01', '8080808080808080808080'],
].map((hex) => Buffer.from(hex, 'hex'))

export interface Material {
  readonly seeds: readonly Uint8Array[]
  readonly words?: readonly string[]
}

export function flipBit(input: Uint8Array, position: number, bit: number): Buffer {
  const flipped = Buffer.from(input)
  flipped[position] = (input[position] ?? 0) ^ (1 << bit)
  return flipped
}

function mutateOnce(input: Buffer, dice: Dice, { seeds, words }: Material): Buffer {
  const position = dice.below(Math.max(input.length, 1))
  const replace = (count: number, by: Uint8Array): Buffer =>
    Buffer.concat([input.subarray(0, position), by, input.subarray(position + count)])
  const slice = (from: Uint8Array): Uint8Array => {
    const start = dice.below(from.length + 1)
    return from.subarray(start, start + dice.between(1, 64))
  }
  const token = words?.length && !dice.oneIn(4) ? Buffer.from(dice.pick(words)) : dice.pick(EDGES)
  const repeated = (part: Uint8Array): Buffer =>
    Buffer.concat(Array(2 ** dice.between(1, 13)).fill(part))
  return dice.pick([
    () => flipBit(input, position, dice.below(8)),
    () => replace(1, Buffer.of(dice.below(256))),
    () => input.subarray(0, position),
    () => replace(dice.between(1, 16), Buffer.alloc(0)),
    () => replace(dice.below(16), slice(dice.pick(seeds))),
    () => replace(token.length, token),
    () => replace(dice.below(3), token),
    () =>
      replace(
        0,
        repeated(dice.oneIn(2) ? token : input.subarray(position, position + dice.between(1, 8))),
      ),
  ])()
}

/** One of the seeds, usually with a single change, so that a parser gets far before it meets it. */
export function mutate(dice: Dice, material: Material): Buffer {
  let input: Buffer = Buffer.from(dice.pick(material.seeds))
  for (let left = dice.pick([1, 1, 2, 4]); left > 0; left--)
    input = mutateOnce(input, dice, material)
  return input
}
