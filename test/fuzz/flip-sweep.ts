// Reads an object again and again, each time with another bit flipped.
import { isDeepStrictEqual } from 'node:util'
import { isKind, messageOf } from '../../schemas/errors.ts'
import { Dice } from '../support/dice.ts'
import { SEED } from './fuzzer.ts'
import { flipBit } from './mutations.ts'

export type Reader = (object: Buffer) => Promise<unknown>

export interface Outcome {
  /** Flips after which a reader gave another result, or an error that does not name the damage. */
  readonly mishandled: string[]
  reportedCount: number
}

/** Flips one bit in every `strideBytes`. The seed picks which. */
export async function sweepFlips(
  key: string,
  object: Buffer,
  readers: readonly Reader[],
  strideBytes = 1,
): Promise<Outcome> {
  const originals: unknown[] = []
  for (const read of readers) originals.push(await read(object))
  const dice = new Dice(SEED)
  const outcome: Outcome = { mishandled: [], reportedCount: 0 }
  for (let start = 0; start < object.length; start += strideBytes) {
    const position = start + dice.below(Math.min(strideBytes, object.length - start))
    const bit = dice.below(8)
    let isReported = false
    for (const [index, read] of readers.entries()) {
      const fault = await read(flipBit(object, position, bit)).then(
        (result) => (isDeepStrictEqual(result, originals[index]) ? undefined : 'another result'),
        (error: unknown) => {
          isReported = true
          const isNamed = isKind(error, 'corrupt') && error.message.includes(key)
          return isNamed ? undefined : messageOf(error)
        },
      )
      if (fault !== undefined) outcome.mishandled.push(`byte ${position}, bit ${bit}: ${fault}`)
    }
    if (isReported) outcome.reportedCount++
  }
  return outcome
}
