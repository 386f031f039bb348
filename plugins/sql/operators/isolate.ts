// Runs a stage so that a row or group which raises an error is set aside, and the others go on.
import type { Screen, Stage } from '../../../schemas/sql/plan/plan.ts'
import { EngineError } from '../engine/errors.ts'
import type { Sandbox } from '../engine/sandbox.ts'

/** Halving finds the engine's own message for a few rows. After this many failures it costs too much. */
const FAILURES_BEFORE_SCREENING = 48
const MESSAGE_CHARACTERS_MAX = 1000

/** What a value can cause. Running out of memory or disk is no row's fault, and stops the query. */
const DATA_ERROR =
  /^(Conversion|Out of Range|Invalid|Invalid Input|Invalid type|Mismatch Type|Decimal|Divide by Zero|Not implemented|Syntax) Error/i

type Numbered = readonly [table: string, numberColumn: string]

/** The rows or groups that a stage reads, numbered from 1. */
export interface Units {
  readonly count: number
  /** The first holds them, and the others what belongs to them. */
  readonly tables: readonly [Numbered, ...Numbered[]]
  /** Moves to `rejects` those whose numbers a list or a SELECT gives. */
  reject(numbers: string, message: string): Promise<void>
}

/** Gives the engine's message if the data made the statement fail, which then changed nothing. */
export async function attempt(sandbox: Sandbox, sql: string): Promise<string | undefined> {
  try {
    await sandbox.run(sql)
    return undefined
  } catch (error) {
    if (!(error instanceof EngineError) || !DATA_ERROR.test(error.message)) throw error
    return error.message.replace(/\s*\nLINE \d+:.*/s, '').slice(0, MESSAGE_CHARACTERS_MAX)
  }
}

/** Takes one attempt if all is well, and never more than about two for each unit. */
export async function insertIsolating(
  sandbox: Sandbox,
  table: string,
  stage: Stage,
  units: Units,
): Promise<void> {
  let ranges: [first: number, last: number][] = [[1, units.count]]
  let failures = 0
  for (let range = ranges.pop(); range; range = ranges.pop()) {
    const [first, last] = range
    const prefix = failures === 0 ? '' : await slice(sandbox, units, first, last)
    const message = await attempt(sandbox, `INSERT INTO ${table} ${prefix} ${stage.select}`)
    if (message === undefined) continue
    if (++failures === FAILURES_BEFORE_SCREENING) {
      for (const screen of stage.screens) await rejectScreened(sandbox, screen, units, first)
      ranges = [[first, units.count]]
    } else if (first >= last) {
      await units.reject(String(first), message)
    } else {
      const middle = Math.floor((first + last) / 2)
      ranges.push([middle + 1, last], [first, middle])
    }
  }
}

async function rejectScreened(
  sandbox: Sandbox,
  screen: Screen,
  units: Units,
  first: number,
): Promise<void> {
  const select = `${await slice(sandbox, units, first, units.count)} ${screen.select}`
  try {
    await sandbox.run(`CREATE OR REPLACE TABLE _sql_screened AS ${select}`)
  } catch (error) {
    // What TRY does not take, such as error() or an alias of the same SELECT, is left to halving.
    if (error instanceof EngineError) return
    throw error
  }
  const expression = screen.expression.slice(0, MESSAGE_CHARACTERS_MAX)
  await units.reject('FROM _sql_screened', `This expression raised an error: ${expression}`)
}

/**
 * Copies a range of the units aside, and gives a WITH that reads the copies. With a mere filter,
 * DuckDB would be free to try an expression on other rows first, and a good row would get the blame.
 */
async function slice(sandbox: Sandbox, units: Units, first: number, last: number): Promise<string> {
  const [[leader, number]] = units.tables
  const copies = units.tables.map(([table, column]) => {
    const range =
      table === leader
        ? `BETWEEN ${first} AND ${last}`
        : `IN (SELECT ${number} FROM ${leader}_slice)`
    return `CREATE OR REPLACE TABLE ${table}_slice AS FROM ${table} WHERE ${column} ${range}`
  })
  await sandbox.run(copies.join(';'))
  return `WITH ${units.tables.map(([table]) => `${table} AS (FROM ${table}_slice)`).join(', ')}`
}
