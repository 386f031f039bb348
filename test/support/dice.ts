// Choices that a seed fixes.
import { createHash } from 'node:crypto'

export class Dice {
  readonly #seed: number
  #throws = 0

  constructor(seed: number) {
    this.#seed = seed
  }

  below(bound: number): number {
    const digest = createHash('sha256')
      .update(`${this.#seed}:${this.#throws++}`)
      .digest()
    return digest.readUInt32BE() % bound
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return least + this.below(most - least + 1)
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)] as T
  }
}
