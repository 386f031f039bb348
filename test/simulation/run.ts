// One seed: a workload under faults, a calm in which all work must finish, and the evidence.
import { rm } from 'node:fs/promises'
import { reservePorts } from '../../plugins/demo/ports.ts'
import { CreateTopics } from '../../schemas/kafka/codec.ts'
import { entries } from '../interop/gateway/wire.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { Dice } from '../support/dice.ts'
import { eventually } from '../support/eventually.ts'
import { Client } from './client.ts'
import type { Weather } from './faults.ts'
import { committedIn, type Evidence, judge, type Seen, type View } from './judge.ts'
import { Machine, PATIENCE } from './machine.ts'
import { type Query, queryOf } from './query.ts'
import { readLog, readTable } from './readers.ts'
import { checkOffset, commitOffsets, hang, produce, transact } from './workload.ts'
import { BALANCES, EVENTS, PLACES, type Place, type World } from './writer.ts'

const ACTORS = [produce, produce, transact, transact, hang, hang, commitOffsets]
const TOPICS = {
  [EVENTS]: { 'value.format': 'json' },
  [BALANCES]: {
    'cleanup.policy': 'compact',
    'min.cleanable.dirty.ratio': '0',
    'delete.retention.ms': '300',
  },
}

export interface Outcome extends Evidence {
  /** What reached an application or ended the worker, and work that never finished. */
  readonly errors: readonly string[]
  readonly faultCounts: Readonly<Record<string, number>>
}

export async function simulate(seed: number, ignoredSql?: RegExp): Promise<Outcome> {
  const dice = new Dice(seed)
  const crashesLeft = dice.between(1, 3)
  const weather: Weather = { dice, counts: {}, ignoredSql, isStormy: false, crashesLeft }
  const dataDir = await scratchFolder('simulation')
  const ports = await reservePorts()
  const machine = new Machine(dataDir, ports.first, weather)
  const world: World = { machine, sent: [], offsets: new Map() }
  try {
    const views = await play(world, weather, queryOf(seed))
    const errors = machine.failures.map(String)
    return { sent: world.sent, views, errors, faultCounts: weather.counts }
  } finally {
    weather.isStormy = false
    await machine.stop().finally(ports.release)
    await rm(dataDir, { recursive: true, force: true })
  }
}

async function play(world: World, weather: Weather, query?: Query): Promise<View[]> {
  const { machine } = world
  const note = (error: unknown): never[] => {
    machine.failures.push(error)
    return []
  }
  await createTopics(machine)
  await query?.start(world)

  const dice = ACTORS.map(() => new Dice(weather.dice.below(2 ** 32)))
  weather.isStormy = true
  let isWritten = false
  const tailing = PLACES.map(async (place) =>
    viewOf('tail', place, await readLog(machine, place, () => isWritten).catch(note)),
  )
  await Promise.all(
    ACTORS.map((act, index) => act(world, dice[index] as Dice, act.name + index).catch(note)),
  )
  isWritten = true
  const views = await Promise.all(tailing)
  weather.isStormy = false
  // The tables of a log that is wrong may never come to rest.
  if (machine.failures.length > 0 || judge({ sent: world.sent, views }).length > 0) return views

  await query?.beforeLastCrash?.(world).catch(note)
  // This ends the long rests that follow failures, and empties the caches for the last reads.
  await machine.crash()
  await eventually(() => checkAtRest(world), PATIENCE).catch(note)
  for (const place of PLACES) {
    const rows = await eventually(() => readTable(machine, place.topic), PATIENCE)
    const own = rows.filter(({ partition }) => partition === place.partition)
    views.push(viewOf('table', place, own))
    views.push(viewOf('log', place, await readLog(machine, place).catch(note)))
  }
  const client = new Client(machine)
  for (const groupId of world.offsets.keys()) await checkOffset(world, client, groupId).catch(note)
  await query?.check(world).catch(note)
  return views
}

function viewOf(reader: 'tail' | 'log' | 'table', place: Place, records: Seen[]): View {
  const ofKeys = reader === 'tail' ? 'latest values' : 'latest'
  return { reader, ...place, records, owes: place.topic === BALANCES ? ofKeys : 'all' }
}

async function createTopics(machine: Machine): Promise<void> {
  const topics = Object.entries(TOPICS).map(([name, settings]) => ({
    name,
    numPartitions: PLACES.filter(({ topic }) => topic === name).length,
    replicationFactor: 1,
    configs: entries({ ...settings, 'iceberg.snapshot.retention.ms': '1000' }),
  }))
  await new Client(machine).call(CreateTopics, 7, { topics, timeoutMs: 60_000 })
}

/** Throws until the tables have caught up, and cleaning has left only the latest values. */
async function checkAtRest({ machine, sent }: World): Promise<void> {
  const committed = committedIn(sent)
  const events = await readTable(machine, EVENTS)
  if (events.length < committed.filter(({ topic }) => topic === EVENTS).length) {
    throw new Error(`The table ${EVENTS} does not catch up`)
  }
  const updates = committed.filter(({ topic }) => topic === BALANCES)
  const latest = new Map(updates.map((one) => [`${one.partition} ${one.key}`, one]))
  const values = [...latest.values()].filter(({ value }) => value !== null)
  const rows = await readTable(machine, BALANCES)
  const [held, due] = [rows, values].map((list) => `${list.map(({ id }) => id).sort()}`)
  if (held !== due) throw new Error(`The table ${BALANCES} stays at ${held}, and not ${due}`)
}
