// Turns a seed into the steps of a fault run. No I/O.
import { Dice } from '../support/dice.ts'

/** These begin on Kafka, and go back and forth. */
export const MOVING_TOPICS = ['orders', 'payments'] as const

/** The stages of each action, as the worker in charge of it logs them. */
const STAGES = {
  mirror: ['wait'],
  migrate: ['hold', 'seal', 'seal', 'open'],
  rollback: ['replay', 'drain', 'drain', 'release'],
}

export type Server = 'store' | 'database' | 'catalog'

export type Fault =
  | { readonly kind: 'kill' | 'freeze' | 'drain'; readonly worker: 'in-charge' | 'bystander' }
  | { readonly kind: 'kill-all' }
  | { readonly kind: 'fail' | 'stall'; readonly server: Server }
  | {
      readonly kind: 'lose-reply'
      readonly to: 'wal-upload' | 'table-upload' | 'database-commit' | 'table-commit'
    }

export interface Step {
  readonly action: keyof typeof STAGES
  readonly topic: string
  readonly fault: Fault
  /** The fault comes this long after this stage has begun. */
  readonly stage: string
  readonly delayMs: number
  /** How long the fault lasts. The longest outlast a lease. */
  readonly lastsMs: number
}

function deckOf(dice: Dice): Fault[] {
  const onWorkers = ['kill', 'kill', 'freeze', 'freeze', 'drain'] as const
  const servers = ['store', 'database', 'catalog'] as const
  const requests = ['wal-upload', 'table-upload', 'database-commit', 'table-commit'] as const
  return [
    ...onWorkers.map((kind) => ({
      kind,
      worker: dice.pick(['in-charge', 'in-charge', 'bystander'] as const),
    })),
    { kind: 'kill-all' },
    ...servers.flatMap(
      (server) =>
        [
          { kind: 'fail', server },
          { kind: 'stall', server },
        ] as const,
    ),
    ...requests.map((to) => ({ kind: 'lose-reply', to }) as const),
  ]
}

/** Faults are dealt from a deck, so 16 steps have every kind. More steps only add to the end. */
export function scheduleOf(seed: number, count: number): Step[] {
  const dice = new Dice(seed)
  const lastActions = new Map<string, Step['action']>()
  let deck: Fault[] = []
  return Array.from({ length: count }, () => {
    if (deck.length === 0) deck = deckOf(dice)
    const [fault] = deck.splice(dice.below(deck.length), 1) as [Fault]
    const topic = dice.pick(MOVING_TOPICS)
    const action = nextAction(dice, lastActions.get(topic))
    lastActions.set(topic, action)
    const stage = dice.pick(STAGES[action])
    const delayMs = dice.pick([0, 0, 10, 30, 100])
    return { action, topic, fault, stage, delayMs, lastsMs: dice.pick([500, 2000, 7000]) }
  })
}

function nextAction(dice: Dice, last: Step['action'] | undefined): Step['action'] {
  if (last === undefined) return dice.pick(['mirror', 'migrate'] as const)
  return last === 'migrate' ? 'rollback' : 'migrate'
}

export function describeStep({ action, topic, fault, stage, delayMs, lastsMs }: Step): string {
  const what = Object.values(fault).join(' ')
  return `${action} ${topic}; ${delayMs} ms into ${stage}: ${what}, for ${lastsMs} ms`
}
