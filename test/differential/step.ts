// What a family of steps is made of.
import type { Dice } from '../support/dice.ts'
import type { Client } from './client.ts'

export interface Step<Answer = unknown> {
  /** The API, as a rule. */
  readonly name: string
  /** All that the step depends on, for reports and for the table of allowed differences. */
  readonly args: object
  /** The step changes nothing, and the candidate may take a while to come to the same answer. */
  readonly isEventual?: boolean
  play(client: Client): Promise<Answer>
}

/** Yields steps, and is told the reference's answer to each, from which it may choose the next. */
export type Script<Result = void> = Generator<Step, Result, unknown>

export type Family = (dice: Dice) => Script

/** `const answer = yield* ask(step)` keeps the answer's type. */
export function* ask<Answer>(step: Step<Answer>): Script<Answer> {
  return (yield step) as Answer
}

/** A short script, and how often it is chosen in relation to the others. */
export type Move<State> = readonly [weight: number, script: (dice: Dice, state: State) => Script]

export function* shuffle<State>(
  dice: Dice,
  state: State,
  moves: readonly Move<State>[],
  count: number,
): Script {
  const deck = moves.flatMap(([weight, script]) => Array.from({ length: weight }, () => script))
  for (let played = 0; played < count; played++) yield* dice.pick(deck)(dice, state)
}
