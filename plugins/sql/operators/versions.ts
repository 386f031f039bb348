// A changelog's history, and the version of it that each of a batch's rows sees.

import type { Lookup } from '../../../schemas/sql/plan/plan.ts'
import { keyColumn, ROW, rowColumn, seenTable } from '../../../schemas/sql/plan/plan.ts'
import { emptyDecoded } from '../../../schemas/sql/plan/sources.ts'
import { quoteName } from '../../../schemas/sql/quoting.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import { type Batch, countRows, rejectUnparseable } from './batch.ts'
import type { Segment } from './contract.ts'
import { insertIsolating } from './isolate.ts'
import { SegmentedTable } from './segments.ts'

/** How far behind the stream's watermark every version is kept. */
export const HISTORY_MS = 3_600_000

/** One number that orders versions by time, and then by offset. */
const order = (timeMs: string, offset: string): string =>
  `${timeMs}::HUGEINT * ${2n ** 63n} + ${offset}`
const VERSION_ORDER = order('_sql_since', '_sql_offset')

export class Versions {
  readonly changelog: Relation
  readonly store: SegmentedTable
  readonly #sandbox: Sandbox
  readonly #columns: string
  readonly #keys: readonly string[]
  #rows = 0
  /** What the last look for garbage found. */
  #surveyed = { rows: 0, horizonMs: -Infinity, isMostlyHistory: false }

  constructor(sandbox: Sandbox, { changelog, columns }: Lookup, index: number) {
    this.changelog = changelog
    this.store = new SegmentedTable(sandbox, `versions_${index}`)
    this.#sandbox = sandbox
    this.#columns = columns.map(quoteName).join(', ')
    this.#keys = changelog.primaryKey.map(quoteName)
  }

  async create(): Promise<void> {
    await this.store.create(this.#versionsOf(`(${emptyDecoded(this.changelog)})`))
  }

  async restore(segments: readonly Segment[]): Promise<void> {
    await this.store.restore(segments)
    // A hash is not a stored format: another release of DuckDB may compute it differently.
    const hash = `hash(${this.#keys.join(', ')})`
    await this.#sandbox.run(
      `UPDATE ${this.store.table} SET _sql_hash = ${hash} WHERE _sql_hash <> ${hash}`,
    )
    this.#rows = await countRows(this.#sandbox, this.store.table)
  }

  async absorb(decodedTable: string): Promise<void> {
    await rejectUnparseable(this.#sandbox, this.changelog, decodedTable)
    this.#rows += await this.store.append(this.#versionsOf(quoteName(decodedTable)))
  }

  /** Fills the join's `seenTable`, which has no row for a key that is absent or deleted. */
  async lookUp(batch: Batch, { keys }: Lookup, join: number, isPruned: boolean): Promise<void> {
    await this.#sandbox.run(`CREATE OR REPLACE TABLE _sql_keys AS ${keys.select} LIMIT 0`)
    await insertIsolating(this.#sandbox, '_sql_keys', keys, batch.units(join))
    // Scanning integers for the few candidates is several times cheaper than joining all the keys.
    const hash = `hash(${this.#keys.map((_, index) => keyColumn(index)).join(', ')})`
    const candidates = `(FROM ${this.store.table} WHERE _sql_hash IN (SELECT ${hash} FROM _sql_keys))`
    const sameKey = this.#keys.map((key, at) => `k.${keyColumn(at)} = v.${key}`).join(' AND ')
    await this.#sandbox.run(`CREATE OR REPLACE TABLE ${seenTable(join)} AS
      SELECT ${rowColumn(join)}, ${this.#columns} FROM (
        SELECT k.${ROW} AS ${rowColumn(join)}, v.* FROM _sql_keys k ASOF JOIN ${candidates} v
        ON ${sameKey} AND ${order('k._event_ms', String(2n ** 63n - 1n))} >= ${VERSION_ORDER})
      WHERE NOT _sql_deleted`)
    if (!isPruned) return
    await this.#sandbox.run(`CREATE OR REPLACE TABLE _sql_too_old AS
      SELECT k.${ROW} FROM _sql_keys k JOIN ${this.store.table} v
      ON v._sql_hash = ${hash} AND ${sameKey}
      WHERE k._event_ms >= v._sql_pruned_since AND k._event_ms < v._sql_since`)
    const message = `The version of ${this.changelog.name} at this row's time is no longer kept: it was replaced more than an hour before the watermark.`
    await batch.reject('late', message, 'FROM _sql_too_old')
  }

  /** Drops the versions that were replaced by the horizon, if they are most of the table. */
  async prune(horizonMs: number): Promise<boolean> {
    const { rows, isMostlyHistory, horizonMs: surveyedMs } = this.#surveyed
    const hasGrown = this.#rows > rows * 1.5
    if (!hasGrown && !(isMostlyHistory && horizonMs >= surveyedMs + HISTORY_MS)) return false
    const { table } = this.store
    const isOld = `_sql_since <= ${horizonMs}`
    const [found] = await this.#sandbox.rows<{ garbage: bigint; history: bigint }>(`
      SELECT count(*) - count(DISTINCT _sql_hash) AS history,
        count(*) FILTER (${isOld}) - count(DISTINCT _sql_hash) FILTER (${isOld}) AS garbage
      FROM ${table}`)
    const dropped = Number(found?.garbage) * 2 > this.#rows ? Number(found?.garbage) : 0
    this.#rows -= dropped
    const history = Number(found?.history) - dropped
    this.#surveyed = { rows: this.#rows, horizonMs, isMostlyHistory: history * 2 > this.#rows }
    if (dropped === 0) return false
    // The survivor remembers how far back its key went, which tells a late row from an early one.
    const sameKey = this.#keys.map((key) => `v.${key} = newest.${key}`).join(' AND ')
    await this.store.replace(`
      SELECT v.* REPLACE (coalesce(newest._sql_oldest, v._sql_pruned_since) AS _sql_pruned_since)
      FROM ${table} v LEFT JOIN (
        SELECT ${this.#keys.join(', ')}, max(${VERSION_ORDER}) AS _sql_order,
          min(least(_sql_since, _sql_pruned_since)) AS _sql_oldest
        FROM ${table} WHERE ${isOld} GROUP BY ALL) newest
      ON ${sameKey} AND ${VERSION_ORDER} = newest._sql_order
      WHERE NOT ${isOld} OR newest._sql_order IS NOT NULL`)
    this.store.rewriteAll()
    return true
  }

  #versionsOf(decoded: string): string {
    return `SELECT ${this.#columns}, hash(${this.#keys.join(', ')}) AS _sql_hash,
        _event_ms AS _sql_since, _kafka_offset AS _sql_offset,
        _kafka_tombstone IS TRUE AS _sql_deleted, NULL::BIGINT AS _sql_pruned_since
      FROM ${decoded} WHERE _kafka_error IS NULL`
  }
}
