// Saves a table of state as a few Parquet files, writing little more than what is new.
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { quoteText } from '../../../schemas/sql/quoting.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import type { Segment } from './contract.ts'

/** The column that says which save first wrote a row. */
const SAVE = '_sql_save'

/** A row is written again only when its segment grows about this many times. */
const GROWTH = 4
/** A segment this large is merged no further, which bounds the work of one save. */
const FULL_SEGMENT_ROWS = 250_000

/** How many of the oldest segments stay as they are when new rows are saved. */
export function segmentsToKeep(sizes: readonly number[], newRows: number): number {
  let keep = sizes.length
  let newerRows = newRows
  for (const [index, rows] of [...sizes.entries()].reverse()) {
    if (rows >= FULL_SEGMENT_ROWS) break
    if (newerRows >= rows * (GROWTH - 1)) keep = index
    newerRows += rows
  }
  return keep
}

export class SegmentedTable {
  readonly table: string
  readonly #sandbox: Sandbox
  readonly #store: string
  readonly #expiry: string
  #segments: readonly Segment[] = []
  #save = 1
  #unsavedRows = 0
  #isRewriteDue = false

  /** @param expiry The column that says when a row is no longer needed, if there is one. */
  constructor(sandbox: Sandbox, store: string, expiry = 'NULL::BIGINT') {
    this.table = `_sql_${store}`
    this.#sandbox = sandbox
    this.#store = store
    this.#expiry = expiry
  }

  /** Takes the table's columns from a SELECT, without running it. */
  async create(select: string): Promise<void> {
    await this.#sandbox.run(
      `CREATE TABLE ${this.table} AS SELECT *, 0::BIGINT AS ${SAVE} FROM (${select}) LIMIT 0`,
    )
  }

  /** Gives the number of rows added. */
  async append(select: string): Promise<number> {
    const [inserted] = await this.#sandbox.rows<{ Count: bigint }>(
      `INSERT INTO ${this.table} SELECT *, ${this.#save} FROM (${select})`,
    )
    const rows = Number(inserted?.Count)
    this.#unsavedRows += rows
    return rows
  }

  /** DuckDB does not free the memory of deleted rows, so the others are copied instead. */
  async replace(select: string): Promise<void> {
    await this.#sandbox.run(`CREATE OR REPLACE TABLE ${this.table} AS ${select}`)
  }

  /** Makes the next save write every segment again, from what the table still holds. */
  rewriteAll(): void {
    this.#isRewriteDue = true
  }

  async restore(segments: readonly Segment[]): Promise<void> {
    this.#segments = segments.filter(({ store }) => store === this.#store)
    for (const { file, lastSave } of this.#segments) {
      await this.#sandbox.run(`INSERT INTO ${this.table} BY NAME
        FROM read_parquet(${this.#path(file)}, hive_partitioning = false)`)
      this.#save = lastSave + 1
    }
  }

  /** Gives all the segments that now hold the table, leaving out what expires by `expiredMs`. */
  async save(expiredMs: number | null = null): Promise<readonly Segment[]> {
    let segments = this.#segments.filter(
      ({ expiresMs }) => expiredMs === null || expiresMs === null || expiresMs > expiredMs,
    )
    if (this.#isRewriteDue) {
      const old = segments
      segments = []
      for (const { firstSave, lastSave } of old) {
        segments.push(...(await this.#write(firstSave, lastSave, expiredMs)))
      }
    }
    if (this.#unsavedRows > 0) {
      const sizes = segments.map(({ rows }) => rows)
      const [oldestMerged] = segments.splice(segmentsToKeep(sizes, this.#unsavedRows))
      const firstSave = oldestMerged?.firstSave ?? this.#save
      segments.push(...(await this.#write(firstSave, this.#save++, expiredMs)))
    }
    this.#isRewriteDue = false
    this.#unsavedRows = 0
    this.#segments = segments
    return segments
  }

  async #write(firstSave: number, lastSave: number, expiredMs: number | null): Promise<Segment[]> {
    const live = expiredMs === null ? '' : `AND ${this.#expiry} > ${expiredMs}`
    const source = `FROM ${this.table} WHERE ${SAVE} BETWEEN ${firstSave} AND ${lastSave} ${live}`
    const [found] = await this.#sandbox.rows<{ n: bigint; expiry: bigint | null }>(
      `SELECT count(*) AS n, max(${this.#expiry}) AS expiry ${source}`,
    )
    if (!found?.n) return []
    const file = `${randomUUID()}.parquet`
    await this.#sandbox.run(`COPY (${source}) TO ${this.#path(file)} (FORMAT parquet)`)
    const expiresMs = found.expiry === null ? null : Number(found.expiry)
    return [{ file, store: this.#store, rows: Number(found.n), firstSave, lastSave, expiresMs }]
  }

  #path(file: string): string {
    return quoteText(join(this.#sandbox.folder, file))
  }
}
