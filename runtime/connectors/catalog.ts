// The `Connectors` service: checks a connector's settings, stores it, and tells how it is doing.
import { IcebridgeError } from '../../schemas/errors.ts'
import type { HeldLease, Leases } from '../cluster/leases.ts'
import type { AnyConnector } from '../host/parts.ts'
import type { ConnectorStatus, Connectors, DesiredState, UnitStatus } from '../services.ts'
import { parseSetting, type SettingTexts } from '../settings.ts'
import {
  CLASS_KEY,
  COMMON_SETTINGS,
  type ConnectorClasses,
  classIn,
  problemsOf,
} from './classes.ts'
import { type Definitions, noSuchConnector } from './definitions.ts'
import { scrub } from './masking.ts'
import type { ConnectorStore, Unit } from './store.ts'
import { PLANNER } from './tables.ts'

/** A name of dots alone could not be reached through a URL. */
const LEGAL_NAME = /^(?!\.\.?$)[^\p{Cc}\p{Cs}]{1,512}$/u
const MAX_CONFIG_BYTES = 64 * 1024
const IDLE = { running: 'UNASSIGNED', paused: 'PAUSED', stopped: 'STOPPED' } as const

/** One connector, as one reading of the database found it. */
export interface Snapshot {
  readonly planner: Unit
  readonly tasks: readonly Unit[]
  /** Absent if this worker lacks the plugin. */
  readonly part: AnyConnector | undefined
  readonly status: ConnectorStatus
}

export class ConnectorCatalog implements Connectors {
  readonly definitions: Definitions
  readonly classes: ConnectorClasses
  readonly #store: ConnectorStore
  readonly #leases: Leases

  constructor(
    definitions: Definitions,
    store: ConnectorStore,
    leases: Leases,
    classes: ConnectorClasses,
  ) {
    this.definitions = definitions
    this.classes = classes
    this.#store = store
    this.#leases = leases
  }

  async put(name: string, config: SettingTexts): Promise<void> {
    checkName(name)
    const checked = this.checked(config)
    const isNew = await this.definitions.save(name, 'running', 'user', () => checked)
    if (!isNew) await this.reviveFailed(name)
  }

  async ensure(name: string, config: SettingTexts, { pausesItself = false } = {}): Promise<void> {
    checkName(name)
    const checked = this.checked(config)
    const origin = pausesItself ? 'self-pausing' : 'built-in'
    await this.definitions.save(name, 'running', origin, (stored) => stored?.config ?? checked)
  }

  remove(name: string): Promise<void> {
    return this.definitions.remove(name)
  }

  setDesiredState(name: string, state: DesiredState): Promise<void> {
    return this.definitions.setDesiredState(name, state)
  }

  desiredState(name: string): Promise<DesiredState | undefined> {
    return this.#store.desiredState(name)
  }

  async status(name: string): Promise<ConnectorStatus | undefined> {
    const [snapshot] = await this.snapshots(name)
    return snapshot?.status
  }

  async statuses(): Promise<ConnectorStatus[]> {
    return (await this.snapshots()).map(({ status }) => status)
  }

  async reviveFailed(name: string): Promise<void> {
    const failed = (await this.#store.units(name)).filter(({ state }) => state === 'FAILED')
    if (failed.length > 0) await this.definitions.restart(name, failed)
  }

  async snapshot(name: string): Promise<Snapshot> {
    const [snapshot] = LEGAL_NAME.test(name) ? await this.snapshots(name) : []
    if (snapshot === undefined) throw noSuchConnector(name)
    return snapshot
  }

  async snapshots(name?: string): Promise<Snapshot[]> {
    const held = await this.#leases.held()
    const units = await this.#store.units(name)
    return units
      .filter(({ id }) => id === PLANNER)
      .map((planner) => {
        const { connector, config, desired } = planner
        const part = this.classes.find(classIn(config))
        const tasks = units.filter(
          (unit) => unit.connector === connector && unit.id !== PLANNER && desired !== 'stopped',
        )
        const statusOf = (unit: Unit): UnitStatus => unitStatus(unit, held.get(unit.lease))
        const status = {
          name: connector,
          type: part?.type ?? 'unknown',
          connector: statusOf(planner),
          tasks: tasks.map((task) => ({ id: task.id, ...statusOf(task) })),
        } as const
        return { planner, tasks, part, status }
      })
  }

  classFor(config: SettingTexts): AnyConnector {
    return this.classes.require(
      parseSetting(CLASS_KEY, COMMON_SETTINGS[CLASS_KEY], config[CLASS_KEY]),
    )
  }

  /** Returns the config as it is stored, with the whole name of its class. */
  checked(config: SettingTexts): SettingTexts {
    checkSize(config)
    const part = this.classFor(config)
    const problems = [...problemsOf(part, config).values()].join(' ')
    if (problems !== '') throw new IcebridgeError('invalid', scrub(part, config, problems))
    return { ...config, [CLASS_KEY]: part.name }
  }
}

export function checkName(name: string): void {
  if (LEGAL_NAME.test(name) && name === name.trim()) return
  const message = "A connector's name has 1 to 512 printable characters, and no space at an end."
  throw new IcebridgeError('invalid', message)
}

export function checkSize(config: object): void {
  if (Buffer.byteLength(JSON.stringify(config)) <= MAX_CONFIG_BYTES) return
  throw new IcebridgeError('invalid', `A connector's config has at most ${MAX_CONFIG_BYTES} bytes.`)
}

/** What a unit last reported counts only while a live worker holds its lease. */
function unitStatus({ desired, state, trace, origin }: Unit, lease?: HeldLease): UnitStatus {
  if (lease === undefined) return { state: IDLE[desired], worker_id: '' }
  const worker_id = lease.holder
  if (origin === 'self-pausing' && desired !== 'running' && state !== 'FAILED') {
    return { state: IDLE[desired], worker_id }
  }
  return { state, worker_id, ...(trace && { trace }) }
}
