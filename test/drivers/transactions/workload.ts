// One producer that commits and aborts at random, back to back, and remembers what it was told.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Dice } from '../../support/dice.ts'
import { eventually } from '../../support/eventually.ts'
import type { Cluster } from '../../support/kafka.ts'
import type { Place, Transaction, Write } from './checker.ts'
import { type ClientName, startTransactor, type Transactor } from './programs.ts'

const MAX_WRITES = 8
/**
 * librdkafka ends a transaction once it has sent AddPartitionsToTxn, answered or not. If that request
 * died with its connection, Kafka knows of nothing to abort. It is the same with classic topics alone.
 */
const NOTHING_TO_ABORT = /^Error: librdkafka-writer: abort failed .*Failed to end.*invalid state/

/** `abandon` leaves the transaction to a successor. `crash` kills the program as it commits. */
type Ending = 'commit' | 'abort' | 'abandon' | 'crash'

interface Plan {
  /** A flush after a write makes the next one a request of its own, within the same transaction. */
  readonly steps: readonly (Write | 'flush')[]
  readonly ending: Ending
}

function planOf(name: string, places: readonly Place[], dice: Dice): Plan {
  const steps = Array.from({ length: dice.between(1, MAX_WRITES) }, (_, index) => {
    const write = { ...dice.pick(places), label: `${name}.${index}` }
    return dice.oneIn(2) ? [write] : [write, 'flush' as const]
  }).flat()
  if (dice.oneIn(30)) return { steps, ending: 'crash' }
  if (dice.oneIn(20)) return { steps, ending: 'abandon' }
  return { steps, ending: dice.oneIn(3) ? 'abort' : 'commit' }
}

export class Workload {
  readonly transactions: Transaction[] = []
  /** Every error that reached the application. */
  readonly errors: string[] = []
  readonly #cluster: Cluster
  readonly #client: ClientName
  readonly #places: readonly Place[]
  readonly #dice: Dice
  #isStopping = false
  #running: Promise<void> = Promise.resolve()

  constructor(cluster: Cluster, client: ClientName, places: readonly Place[], dice: Dice) {
    this.#cluster = cluster
    this.#client = client
    this.#places = places
    this.#dice = dice
  }

  start(): void {
    this.#isStopping = false
    this.#running = this.#run().catch((error) => void this.errors.push(`Gave up. ${error}`))
  }

  /** Waits for that many more commits. */
  async progress(commits: number): Promise<void> {
    const count = () => this.transactions.filter(({ outcome }) => outcome === 'committed').length
    const goal = count() + commits
    await eventually(() => {
      if (count() >= goal) return
      throw new Error(`${this.#client} is stuck. Last error: ${this.errors.at(-1) ?? 'none'}`)
    })
  }

  /** Leaves no transaction open. */
  stop(): Promise<void> {
    this.#isStopping = true
    return this.#running
  }

  async #run(): Promise<void> {
    let transactor = await this.#launch()
    while (!this.#isStopping) {
      const name = `${this.#client}.${this.transactions.length}`
      const plan = planOf(name, this.#places, this.#dice)
      const isSound = await this.#play(transactor, plan)
      if (isSound) continue
      await transactor.kill()
      transactor = await this.#launch()
    }
    await transactor.kill()
  }

  /** Its `init` also ends whatever its predecessor left open. */
  async #launch(): Promise<Transactor> {
    const transactor = await startTransactor(this.#cluster, this.#client, `${this.#client}-writer`)
    await transactor.run('init')
    return transactor
  }

  /** Says whether the program can go on. */
  async #play(transactor: Transactor, { steps, ending }: Plan): Promise<boolean> {
    let outcome: Transaction['outcome'] = 'aborted'
    try {
      await transactor.run('begin', ...steps)
      if (ending === 'abort' || ending === 'abandon') {
        await transactor.run(ending === 'abort' ? 'abort' : 'init')
        return true
      }
      outcome = 'unknown'
      if (ending === 'crash') {
        await crashInCommit(transactor)
        return false
      }
      await transactor.run('commit')
      outcome = 'committed'
      return true
    } catch (error) {
      const isExcused = !steps.includes('flush') && NOTHING_TO_ABORT.test(String(error))
      if (!isExcused) this.errors.push(String(error))
      return false
    } finally {
      const writes = steps.filter((step) => step !== 'flush')
      this.transactions.push({ producer: this.#client, writes, outcome })
    }
  }
}

/** The kill races with the request, so some of these transactions commit and some do not. */
async function crashInCommit(transactor: Transactor): Promise<void> {
  await transactor.run('flush')
  const commit = transactor.run('commit').catch(() => undefined)
  await Promise.race([commit, sleep(1)])
  await transactor.kill()
}
