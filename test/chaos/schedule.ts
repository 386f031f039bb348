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

const DURATIONS_MS = [500, 2000, 7000]

export type Server = 'store' | 'database' | 'catalog'

export type Fault =
  | { readonly kind: 'kill' | 'freeze' | 'drain'; readonly worker: 'in-charge' | 'bystander' }
  | { readonly kind: 'kill-all' }
  | { readonly kind: 'fail' | 'stall'; readonly server: Server }
  | {
      readonly kind: 'lose-reply'
      readonly to:
        | 'wal-upload'
        | 'table-upload'
        | 'state-upload'
        | 'database-commit'
        | 'table-commit'
    }

export interface Trouble {
  readonly fault: Fault
  /** How long the fault lasts. The longest outlast a lease. */
  readonly lastsMs: number
}

export interface Step extends Trouble {
  readonly action: keyof typeof STAGES
  readonly topic: string
  /** The fault comes this long after this stage has begun. */
  readonly stage: string
  readonly delayMs: number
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

/** A standalone cluster keeps its catalog in the database, and its query has state. */
function standaloneDeckOf(dice: Dice): Fault[] {
  const isOnCatalog = (fault: Fault): boolean =>
    'server' in fault ? fault.server === 'catalog' : 'to' in fault && fault.to === 'table-commit'
  const shared = deckOf(dice).filter((fault) => !isOnCatalog(fault))
  return [...shared, { kind: 'lose-reply', to: 'state-upload' }]
}

/** Deals no fault again before it has dealt them all. */
function dealer(dice: Dice, newDeck: (dice: Dice) => Fault[]): () => Fault {
  let deck: Fault[] = []
  return () => {
    if (deck.length === 0) deck = newDeck(dice)
    return deck.splice(dice.below(deck.length), 1)[0] as Fault
  }
}

export function standaloneScheduleOf(dice: Dice, count: number): Trouble[] {
  const deal = dealer(dice, standaloneDeckOf)
  return Array.from({ length: count }, () => ({ fault: deal(), lastsMs: dice.pick(DURATIONS_MS) }))
}

/** 16 steps have every kind of fault. More steps only add to the end. */
export function scheduleOf(seed: number, count: number): Step[] {
  const dice = new Dice(seed)
  const lastActions = new Map<string, Step['action']>()
  const deal = dealer(dice, deckOf)
  return Array.from({ length: count }, () => {
    const fault = deal()
    const topic = dice.pick(MOVING_TOPICS)
    const action = nextAction(dice, lastActions.get(topic))
    lastActions.set(topic, action)
    const stage = dice.pick(STAGES[action])
    const delayMs = dice.pick([0, 0, 10, 30, 100])
    return { action, topic, fault, stage, delayMs, lastsMs: dice.pick(DURATIONS_MS) }
  })
}

function nextAction(dice: Dice, last: Step['action'] | undefined): Step['action'] {
  if (last === undefined) return dice.pick(['mirror', 'migrate'] as const)
  return last === 'migrate' ? 'rollback' : 'migrate'
}

export function describeTrouble({ fault, lastsMs }: Trouble): string {
  return `${Object.values(fault).join(' ')}, for ${lastsMs} ms`
}

export function describeStep(step: Step): string {
  const { action, topic, stage, delayMs } = step
  return `${action} ${topic}; ${delayMs} ms into ${stage}: ${describeTrouble(step)}`
}
