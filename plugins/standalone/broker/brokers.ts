// This worker's copy of the roll of brokers, on which a gateway keeps a seat.
import { hostname } from 'node:os'
import { nowMs } from '../../../runtime/sql/portable.ts'
import { Bell, repeat } from '../../../runtime/waiting.ts'
import {
  BROKER_MIGRATIONS,
  BROKER_TABLES,
  type BrokerTables,
  formatRoll,
  parseRoll,
} from './import.ts'
import type { Needs } from './needs.ts'
import { EMPTY_ROLL, inherit, type Roll, review } from './roll.ts'
import { liveTopics } from './view.ts'

const CHANNEL = 'standalone_brokers'
const REVIEW_INTERVAL_MS = 5000

export class Brokers {
  readonly #needs: Needs
  readonly #retentionMs: number
  readonly #place: string
  #roll = EMPTY_ROLL

  constructor(needs: Needs, retentionMs: number, gatewayPort: number) {
    this.#needs = needs
    this.#retentionMs = retentionMs
    this.#place = `${hostname()}:${gatewayPort}`
  }

  get roll(): Roll {
    return this.#roll
  }

  async start(): Promise<void> {
    const { database, cluster, scope } = this.#needs
    await database.migrate(BROKER_TABLES, BROKER_MIGRATIONS)
    if (!cluster.self.roles.includes('gateway')) return
    const announced = new Bell()
    scope.defer(database.listen(CHANNEL, () => announced.ring()))
    await this.refresh()
    repeat(scope, 'reviewing the brokers', REVIEW_INTERVAL_MS, () => this.refresh(), announced)
  }

  /** Writes only when a worker has come or gone. */
  async refresh(): Promise<void> {
    const { database, cluster } = this.#needs
    const tables = database.sql.withTables<BrokerTables>()
    for (;;) {
      const row = await tables
        .selectFrom('standalone_brokers')
        .select(['roll', nowMs(database.dialect).as('now_ms')])
        .executeTakeFirstOrThrow()
      // Read second, so that whoever has just taken a seat is among them.
      const liveIds = (await cluster.members()).map(({ id }) => id)
      const moment = { memberId: cluster.self.id, liveIds, retentionMs: this.#retentionMs }
      const stored = await this.#aboveTheLogs(parseRoll(row.roll))
      const claim = { place: this.#place, isStarting: this.#roll === EMPTY_ROLL }
      const reviewed = review(stored, { ...moment, ...claim, nowMs: Number(row.now_ms) })
      const roll = formatRoll(reviewed)
      if (roll !== row.roll) {
        const update = tables.updateTable('standalone_brokers').set({ roll })
        const swapped = await update.where('roll', '=', row.roll).executeTakeFirstOrThrow()
        if (swapped.numUpdatedRows === 0n) continue
        database.notify(CHANNEL)
      }
      if (reviewed.leaderEpoch >= this.#roll.leaderEpoch) this.#roll = reviewed
      return
    }
  }

  /** A database that was rebuilt from the bucket has logs, with Kafka's epochs, but no roll. */
  async #aboveTheLogs(roll: Roll): Promise<Roll> {
    if (roll.seats.length > 0) return roll
    const { topics, offsets } = this.#needs
    let highest = 0
    for (const { id } of liveTopics(topics)) {
      for (const { leaderEpoch } of await offsets.bounds(id)) {
        highest = Math.max(highest, leaderEpoch)
      }
    }
    return highest === 0 ? roll : inherit(roll, [], highest)
  }
}
