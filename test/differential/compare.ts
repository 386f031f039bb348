// Plays a family's steps on two targets, and finds where their answers differ.
import { inspect } from 'node:util'
import { Dice } from '../support/dice.ts'
import { eventually } from '../support/eventually.ts'
import { Client, PATIENCE } from './client.ts'
import { type Fields, isFields, normalise } from './normalise.ts'
import type { Family, Step } from './step.ts'
import type { Target } from './target.ts'

const { DIFFERENTIAL_SEED, DIFFERENTIAL_RUNS = DIFFERENTIAL_SEED ? 1 : 8 } = process.env
export const SEEDS = Array.from(
  { length: Number(DIFFERENTIAL_RUNS) },
  (_, run) => Number(DIFFERENTIAL_SEED ?? 1) + run,
)

export interface Pair<T> {
  readonly reference: T
  readonly candidate: T
}

export interface Difference extends Pair<unknown> {
  readonly step: Step
  /** Such as `.responses.0.partitions.1.errorCode`. */
  readonly path: string
  /** The structures that the two values are in, from the whole answers inwards. */
  readonly within: readonly Pair<Fields>[]
}

/** Tests for the differences that are known, by name. */
export type Allowed = Readonly<Record<string, (difference: Difference) => boolean>>

export interface Played {
  readonly step: Step
  /** Those that are not allowed. */
  readonly differences: readonly Difference[]
}

function differencesIn(at: Difference): Difference[] {
  const { reference, candidate } = at
  if (!isFields(reference) || !isFields(candidate)) return reference === candidate ? [] : [at]
  if (reference.length !== candidate.length) return [at]
  return Object.keys({ ...reference, ...candidate }).flatMap((field) =>
    differencesIn({
      step: at.step,
      path: `${at.path}.${field}`,
      within: [...at.within, { reference, candidate }],
      reference: reference[field],
      candidate: candidate[field],
    }),
  )
}

async function* play(
  targets: Pair<Target>,
  family: Family,
  seed: number,
  allowed: Allowed,
): AsyncGenerator<Played> {
  const clients = {
    reference: new Client(targets.reference),
    candidate: new Client(targets.candidate),
  }
  const script = family(new Dice(seed))
  for (let next = script.next(); !next.done; ) {
    const step = next.value
    const answer = await step.play(clients.reference).catch((cause: unknown) => {
      throw new Error(`Seed ${seed}: the reference failed at ${describe(step)}`, { cause })
    })
    const reference = normalise(answer, clients.reference)
    const deadlineMs = Date.now() + PATIENCE.timeoutMs
    const compare = async (): Promise<Difference[] | false> => {
      const given = await step.play(clients.candidate).catch(String)
      const candidate = normalise(given, clients.candidate)
      const found = differencesIn({ step, path: '', within: [], reference, candidate }).filter(
        (difference) => !Object.values(allowed).some((allows) => allows(difference)),
      )
      return found.length > 0 && step.isEventual && Date.now() < deadlineMs ? false : found
    }
    const differences = await (step.isEventual
      ? eventually(compare, { intervalMs: PATIENCE.intervalMs })
      : compare())
    yield { step, differences: differences || [] }
    next = script.next(answer)
  }
}

function show(value: unknown): string {
  return inspect(value, { depth: null, breakLength: Infinity, compact: true, maxStringLength: 80 })
}

function describe({ name, args }: Step): string {
  return `${name} ${show(args)}`
}

/** Fails at the first step whose answers differ, with the seed and every step up to that one. */
export async function expectSameAnswers(
  targets: Pair<Target>,
  family: Family,
  seed: number,
  allowed: Allowed,
): Promise<void> {
  const steps: string[] = []
  for await (const { step, differences } of play(targets, family, seed, allowed)) {
    steps.push(`${steps.length + 1}. ${describe(step)}`)
    if (differences.length === 0) continue
    const findings = differences.map(
      ({ path, reference, candidate }) =>
        `${step.name}${path} is ${show(candidate)}, and should be ${show(reference)}`,
    )
    const heading = `The answers differ at step ${steps.length} of DIFFERENTIAL_SEED=${seed}:`
    throw new Error([heading, ...findings, '', ...steps].join('\n'))
  }
}
