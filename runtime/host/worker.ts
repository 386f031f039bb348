// A worker: starts its parts in the order of their needs, and stops them in reverse.
import { setTimeout as delay } from 'node:timers/promises'
import type { Logger } from 'pino'
import { pinNoKafka } from '../cluster/installation.ts'
import { classIn } from '../connectors/classes.ts'
import { Scheduler } from '../connectors/scheduler.ts'
import { PLANNER } from '../connectors/tables.ts'
import { listen } from '../http/server.ts'
import { LogLevels } from '../log-levels.ts'
import type { Service } from '../plugin.ts'
import { type OwnedScope, openScope } from '../scope.ts'
import { Connectors, DETACHED, Http, Installation } from '../services.ts'
import { parseSettings, type SettingTexts } from '../settings.ts'
import { coreProvider, Scheduling } from './core.ts'
import { type AnyProvider, isConnector, isProvider, type Part } from './parts.ts'
import { RUNTIME_SETTINGS } from './settings.ts'
import { type Wiring, wire } from './wiring.ts'

/** Clients wait for a restart, so it leaves slow tasks behind. Their leases end with this worker. */
const RESTART_PATIENCE_MS = 500

export class Worker {
  /** Resolves with the error when a provider's background work fails. Its owner then stops it. */
  readonly failure: Promise<unknown>
  /** Resolves when a provider asks for a restart. Its owner then stops it, and starts another. */
  readonly outdated: Promise<void>
  readonly #parts: readonly Part[]
  readonly #log: Logger
  readonly #levels: LogLevels
  readonly #services = new Map<string, unknown>()
  readonly #scopes: OwnedScope[] = []
  #texts: SettingTexts
  #askForRestart: () => void = () => undefined
  #isOutdated = false
  #tasksScope: OwnedScope | undefined
  #fail: (error: unknown) => void = () => undefined
  #stopping: Promise<void> | undefined

  constructor(parts: readonly Part[], texts: SettingTexts, log: Logger) {
    this.#parts = parts
    this.#texts = texts
    this.#log = log
    this.#levels = new LogLevels(log)
    this.failure = new Promise((resolve) => {
      this.#fail = resolve
    })
    this.outdated = new Promise((resolve) => {
      this.#askForRestart = () => {
        this.#isOutdated = true
        resolve()
      }
    })
  }

  /** Returns the address of its HTTP server. Call `stop` afterwards, also if this throws. */
  async start(): Promise<string> {
    const ordered = await this.startProviders()
    const config = parseSettings(RUNTIME_SETTINGS, this.#texts)
    const http = this.service(Http)
    const url = await this.#inScope('http', (scope) =>
      listen(scope, http, config['rest.host'], config['rest.port']),
    )
    const wired = ordered.filter(isConnector).map((part) => ({ part, services: this.#needs(part) }))
    await this.#inScope('tasks', (scope) => {
      this.#tasksScope = scope
      return new Scheduler(scope, this.service(Scheduling), wired).start()
    })
    return url
  }

  /** The first half of `start`: it opens no HTTP port and runs no task. Returns the wired parts. */
  async startProviders(): Promise<readonly Part[]> {
    const core = coreProvider(this.#parts.filter(isConnector), this.#levels, this.#askForRestart)
    // This finds a wrong setting before anything is opened.
    this.#wire(core)
    await this.#startProvider(core)
    const isDetached = await this.#settleKafka()
    const { ordered, leftOut } = this.#wire(core)
    const names = leftOut
      .filter(isProvider)
      .map(({ name }) => name)
      .join(', ')
    if (names !== '') this.#log.debug(`Switched off by the settings: ${names}`)
    if (isDetached) await this.#removeBuiltIn(leftOut.filter(isConnector))
    for (const part of ordered.filter(isProvider)) {
      if (part !== core) await this.#startProvider(part)
    }
    return ordered
  }

  service<T>({ name }: Service<T>): T {
    if (!this.#services.has(name)) throw new Error(`The service ${name} is not running.`)
    return this.#services.get(name) as T
  }

  /** Stops the tasks, then HTTP, then each provider before those that it needs. */
  stop(): Promise<void> {
    this.#stopping ??= this.#stopScopes()
    return this.#stopping
  }

  #wire(core: AnyProvider): Wiring {
    return wire([core, ...this.#parts], (part) => {
      const config = parseSettings(part.config, this.#texts)
      return part.enabled?.(config) ?? true
    })
  }

  /** Tells whether the installation is detached, and then hides Kafka from every provider. */
  async #settleKafka(): Promise<boolean> {
    const installation = this.service(Installation)
    const { 'bootstrap.servers': servers, ...others } = this.#texts
    if ((await installation.pinned(DETACHED)) === undefined) {
      if (!servers?.trim()) await pinNoKafka(installation)
      return false
    }
    if (servers?.trim()) {
      this.#log.warn('This installation is detached from Kafka. Remove bootstrap.servers')
    }
    this.#texts = others
    return true
  }

  /** No worker will run these classes again, and the REST API would refuse to delete them. */
  async #removeBuiltIn(classes: readonly Part[]): Promise<void> {
    for (const { connector, id, origin, config } of await this.service(Scheduling).store.units()) {
      const isLeftOut = classes.some(({ name }) => name === classIn(config))
      if (id === PLANNER && origin !== 'user' && isLeftOut) {
        await this.service(Connectors).remove(connector)
      }
    }
  }

  async #stopScopes(): Promise<void> {
    for (const scope of this.#scopes.toReversed()) {
      const stopped = scope.stop()
      const isHurried = this.#isOutdated && scope === this.#tasksScope
      await (isHurried ? Promise.race([stopped, delay(RESTART_PATIENCE_MS)]) : stopped)
    }
  }

  async #startProvider(part: AnyProvider): Promise<void> {
    const config = parseSettings(part.config, this.#texts)
    const services = this.#needs(part)
    const supplied = await this.#inScope(part.name, ({ signal, log, spawn, defer }) =>
      part.start({ signal, log, spawn, defer, config, services }),
    )
    for (const [key, { name }] of Object.entries(part.provides)) {
      const service = (supplied as Record<string, unknown> | undefined)?.[key]
      if (service === undefined) throw new Error(`${part.name} did not supply its service ${name}.`)
      this.#services.set(name, service)
    }
  }

  #needs({ needs }: Part): Record<string, unknown> {
    return Object.fromEntries(Object.entries(needs).map(([key, need]) => [key, this.service(need)]))
  }

  /** Starting counts as the scope's work, so a stop aborts it and waits for its cleanups. */
  #inScope<T>(name: string, start: (scope: OwnedScope) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#stopping) throw new Error('The worker was stopped while it started.')
      const scope = openScope(this.#levels.open(`plugin.${name}`, { plugin: name }), this.#fail)
      this.#scopes.push(scope)
      const starting = async (): Promise<T> => start(scope)
      scope.spawn('starting', () => starting().then(resolve, reject))
    })
  }
}
