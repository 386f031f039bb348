// The continuous queries that some seeds run on the events, each of which must count exactly once.
import { expect } from 'vitest'
import { Dice } from '../support/dice.ts'
import { eventually } from '../support/eventually.ts'
import { type Row, sqlClient } from '../support/sql.ts'
import { committedIn, type Sent } from './judge.ts'
import { PATIENCE } from './machine.ts'
import { readLog } from './readers.ts'
import { judgeWindows, LATENESS_MS, WINDOW_SIZE_MS } from './windows.ts'
import { EVENTS, PLACES, type World, Writer } from './writer.ts'

const INPUTS = PLACES.filter(({ topic }) => topic === EVENTS)
const OUTPUT = 'output'
const CLOSING_LEAD_MS = 600_000

export interface Query {
  start(world: World): Promise<unknown>
  beforeLastCrash?(world: World): Promise<void>
  /** Call it last: it may write more events. */
  check(world: World): Promise<void>
}

const eventsIn = ({ sent }: World): Sent[] =>
  committedIn(sent).filter(({ topic }) => topic === EVENTS)

function create({ machine }: World, select: string): Promise<unknown> {
  return sqlClient(machine).run(`
    CREATE STREAM ${EVENTS} (id VARCHAR)
      WITH ('value.format'='json', 'lateness'='${LATENESS_MS} milliseconds', 'idle.timeout'='1 day');
    CREATE STREAM ${OUTPUT} AS ${select};`)
}

function untilRead({ machine }: World, rowCount: number): Promise<Row> {
  return eventually(async () => {
    const [status] = await sqlClient(machine).run('SHOW QUERIES')
    expect(status.rows_read, JSON.stringify(status)).toBe(rowCount)
    return status
  }, PATIENCE)
}

const copying: Query = {
  start: (world) => create(world, `SELECT id FROM ${EVENTS}`),
  async check(world) {
    await untilRead(world, eventsIn(world).length)
    for (const { partition } of INPUTS) {
      const due = eventsIn(world).filter((one) => one.partition === partition)
      const copied = await readLog(world.machine, { topic: OUTPUT, partition })
      expect(
        copied.map(({ value }) => value),
        `partition ${partition} of the query's output`,
      ).toEqual(due.map(({ value }) => value))
    }
  },
}

const windowing: Query = {
  start: (world) =>
    create(
      world,
      `SELECT AS_EPOCH_MILLIS(window_start) AS start_ms, LIST(id) AS ids
       FROM TUMBLE(${EVENTS}, SIZE ${WINDOW_SIZE_MS} MILLISECONDS) GROUP BY window_start`,
    ),
  /** So that the windows that are still open have to come back from the store. */
  async beforeLastCrash(world) {
    await untilRead(world, eventsIn(world).length)
  },
  async check(world) {
    const events = eventsIn(world)
    const closing: Sent[] = []
    const writer = new Writer({ ...world, sent: closing }, new Dice(0), 'closer')
    // These close every window but their own.
    writer.fixedMs = Date.now() + CLOSING_LEAD_MS
    await writer.initialise()
    // A leap in time counts only once a second record bears it out.
    for (const place of [...INPUTS, ...INPUTS]) await writer.write(place)
    const { rows_late } = await untilRead(world, events.length + closing.length)
    const output = await readLog(world.machine, { topic: OUTPUT, partition: 0 })
    const windows = output.map(({ value }) => JSON.parse(`${value}`))
    const findings = judgeWindows(events, windows, Number(rows_late))
    if (findings.length > 0) throw new Error(`The query's windows: ${findings.join('; ')}`)
  },
}

/** Only one seed in five has a query, since each start of one is a new process with DuckDB. */
export function queryOf(seed: number): Query | undefined {
  if (seed % 5 !== 0) return undefined
  return seed % 20 === 0 ? copying : windowing
}
