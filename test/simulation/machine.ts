// A standalone worker with all its plugins in this process, which boots again after each crash.
import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import { vi } from 'vitest'
import { LOOPBACK } from '../../plugins/demo/ports.ts'
import storagePlugin from '../../plugins/storage/plugin.ts'
import { discoverPlugins } from '../../runtime/host/discovery.ts'
import type { Part } from '../../runtime/host/parts.ts'
import { Worker } from '../../runtime/host/worker.ts'
import type { Service } from '../../runtime/plugin.ts'
import type { Backend } from '../../runtime/sql/driver.ts'
import type { Operations } from '../../runtime/thread-server.ts'
import type { ThreadPool, ThreadPoolOptions } from '../../runtime/threads.ts'
import { Wire } from '../interop/gateway/wire.ts'
import { testLog } from '../support/database.ts'
import { Faults, type Weather } from './faults.ts'

/** The runtime opens the database itself, so no plugin can be put in its place. */
const wrappers = vi.hoisted(() => new Map<string, (backend: Backend) => Backend>())
vi.mock('../../runtime/sql/sqlite.ts', async (original) => {
  const { openSqlite } = await original<typeof import('../../runtime/sql/sqlite.ts')>()
  return {
    openSqlite(dataDir: string) {
      const backend = openSqlite(dataDir)
      // No crash here loses what the system has taken, so waiting for the disk proves nothing.
      void backend.connect().then(async (session) => {
        await session.query('pragma synchronous = off', [])
        session.release()
      })
      return wrappers.get(dataDir)?.(backend)
    },
  }
})

/** Threads only compute, and starting them anew would be most of what a life costs. */
vi.mock('../../runtime/threads.ts', async (original) => {
  const threads = await original<typeof import('../../runtime/threads.ts')>()
  const pools = new Map<string, ThreadPool<Operations>>()
  function LastingPool(module: URL, options: ThreadPoolOptions) {
    const pool = pools.get(module.href) ?? new threads.ThreadPool(module, options)
    pools.set(module.href, pool)
    return { run: pool.run.bind(pool), close: async () => undefined }
  }
  return { ...threads, ThreadPool: LastingPool }
})

const SETTINGS = {
  'rest.port': '0',
  'lease.ms': '30000',
  'compactor.interval.ms': '200',
  'compactor.sweep.interval.ms': '1000',
  'parquet.threads': '1',
  'parquet.row.group.bytes': '4096',
  'storage.delete.grace.ms': '1000',
  'recovery.journal.ms': '200',
}

export const PATIENCE = { timeoutMs: 45_000, intervalMs: 200 }

const PARTS = (await discoverPlugins([])).flatMap(({ parts }) => parts)

function storageWith(faults: Faults): Part {
  const start: typeof storagePlugin.start = async (context) => {
    const { storage, anywhere } = await storagePlugin.start(context)
    const objects = faults.store(storage.objects)
    return { storage: { ...storage, objects, wal: objects }, anywhere: faults.store(anywhere) }
  }
  return { ...storagePlugin, start }
}

export class Machine {
  url = ''
  /** What would have ended a real worker's process, or kept it from starting. */
  readonly failures: unknown[] = []
  readonly #dataDir: string
  readonly #port: number
  readonly #weather: Weather
  readonly #sockets = new Set<Socket>()
  #life: Promise<{ worker: Worker; faults: Faults }>

  constructor(dataDir: string, port: number, weather: Weather) {
    this.#dataDir = dataDir
    this.#port = port
    this.#weather = weather
    this.#life = this.#boot()
  }

  async connect(): Promise<Wire> {
    const { faults } = await this.#life
    if (faults.hasCrashed) return this.connect()
    const socket = connect({ host: LOOPBACK, port: this.#port, noDelay: true })
    this.#sockets.add(socket)
    const wire = new Wire(socket)
    await Promise.race([once(socket, 'connect'), wire.closed])
    return wire
  }

  async service<T>(service: Service<T>): Promise<T> {
    return (await this.#life).worker.service(service)
  }

  /** Resolves when the worker is up again. */
  async crash(): Promise<void> {
    const { faults } = await this.#life
    faults.crash()
    await this.#life
  }

  async stop(): Promise<void> {
    const { worker } = await this.#life
    this.#hangUp()
    await worker.stop()
    wrappers.delete(this.#dataDir)
  }

  #hangUp(): void {
    for (const socket of this.#sockets) socket.destroy()
    this.#sockets.clear()
  }

  async #boot(): Promise<{ worker: Worker; faults: Faults }> {
    // Stopping only frees ports and threads: neither clients nor disks hear from the worker again.
    const faults = new Faults(this.#weather, () => {
      this.#hangUp()
      this.#life = worker.stop().then(() => this.#boot())
    })
    wrappers.set(this.#dataDir, (backend) => faults.database(backend))
    const parts = PARTS.map((part) => (part === storagePlugin ? storageWith(faults) : part))
    const settings = { ...SETTINGS, 'data.dir': this.#dataDir, 'gateway.port': `${this.#port}` }
    const worker: Worker = new Worker(parts, settings, testLog)
    void worker.failure.then((error) => faults.hasCrashed || this.failures.push(error))
    this.url = await worker.start()
    faults.hasBooted = true
    return { worker, faults }
  }
}
