// Creates diskless topics. Kafka's half and ours cannot be one step, so the intent is recorded
// first: requests for the name wait meanwhile, and any worker can finish the job after a crash.
import { randomUUID } from 'node:crypto'
import type { Kysely } from 'kysely'
import type { Database, Migration } from '../../runtime/services.ts'
import type { SettingTexts } from '../../runtime/settings.ts'
import { pause } from '../../runtime/waiting.ts'
import { IcebridgeError, isKind } from '../../schemas/errors.ts'
import type { OffsetMap } from '../offset-map/service.ts'
import { DISKLESS, type Topic, type Topics } from '../topics/service.ts'
import type { Unborn } from './router.ts'
import type { Upstream } from './service.ts'
import { hasFence } from './shells.ts'

export const CREATIONS_CHANNEL = 'gateway_creations'
/** A shell that has not appeared by then never will. */
const GIVE_UP_MS = 120_000
const COMPLETE_TIMEOUT_MS = 20_000
const COMPLETE_POLL_MS = 25

export interface Intent {
  readonly id: string
  readonly name: string
  readonly settings: SettingTexts
  readonly begunMs: number
}

type Tables = {
  gateway_creations: { id: string; name: string; settings: string; begun_ms: bigint }
}

export const MIGRATIONS: readonly Migration[] = [
  (sql) =>
    sql.schema
      .createTable('gateway_creations')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('name', 'text', (column) => column.notNull())
      .addColumn('settings', 'text', (column) => column.notNull())
      .addColumn('begun_ms', 'bigint', (column) => column.notNull())
      .execute(),
]

interface Services {
  readonly database: Database
  readonly topics: Topics
  readonly offsets: OffsetMap
  readonly upstream: Upstream
}

export class Creations implements Unborn {
  names: ReadonlySet<string> = new Set()
  readonly #services: Services
  readonly #sql: Kysely<Tables>
  readonly #onChange: () => void
  #intents: readonly Intent[] = []
  #reloading: Promise<unknown> = Promise.resolve()

  constructor(services: Services, onChange: () => void) {
    this.#services = services
    this.#sql = services.database.sql.withTables<Tables>()
    this.#onChange = onChange
  }

  /** Call before asking Kafka for the shell. */
  async begin(name: string, settings: SettingTexts): Promise<Intent> {
    await this.#assertVisible(name)
    const intent = { id: randomUUID(), name, settings, begunMs: Date.now() }
    const row = { id: intent.id, name, settings: JSON.stringify(settings) }
    await this.#sql
      .insertInto('gateway_creations')
      .values({ ...row, begun_ms: BigInt(intent.begunMs) })
      .execute()
    await this.#announce()
    return intent
  }

  async end({ id }: Intent): Promise<void> {
    await this.#sql.deleteFrom('gateway_creations').where('id', '=', id).execute()
    await this.#announce()
  }

  /** Nothing, while Kafka does not show the shell. Safe to repeat, on any worker. */
  async complete(intent: Intent): Promise<Topic | undefined> {
    const { topics, offsets, upstream } = this.#services
    const { name, settings } = intent
    const [shell] = await upstream.describeTopics([name])
    // A broker that lags may still show an earlier topic of this name.
    if (shell === undefined || topics.byId(shell.id)?.deleted) return undefined
    const configs = await upstream.describeConfigs(name)
    if (!hasFence(configs.settings)) return undefined
    const { id } = shell
    const partitions = shell.partitions.length
    try {
      await topics.create(
        { ...DISKLESS, id, name, partitions, settings, defaults: configs.defaults },
        (transaction) => offsets.addPartitions(transaction, id, partitions),
      )
    } catch (error) {
      if (!isKind(error, 'conflict')) throw error
      await topics.refresh()
    }
    const topic = topics.byId(id)
    if (topic !== undefined) await this.end(intent)
    return topic
  }

  /** Brokers learn of a new topic a moment after the controller has answered. */
  async finish(intent: Intent): Promise<Topic> {
    const signal = AbortSignal.timeout(COMPLETE_TIMEOUT_MS)
    while (!signal.aborted) {
      const topic = await this.complete(intent).catch((error: unknown) => {
        if (!isKind(error, 'unavailable') && !isKind(error, 'missing')) throw error
      })
      if (topic !== undefined) {
        // The topic exists even if some worker is slow to say that it knows.
        await this.#services.topics.acknowledged(topic, signal).catch(() => undefined)
        return topic
      }
      await pause(COMPLETE_POLL_MS, signal)
    }
    const message = `Kafka has created ${intent.name}, and its log will follow. Check again shortly.`
    throw new IcebridgeError('unavailable', message)
  }

  async finishNamed(name: string): Promise<void> {
    await this.reload()
    const intent = this.#intents.find((one) => one.name === name)
    if (intent !== undefined) await this.finish(intent)
  }

  /** Finishes what a crash left half done, the newest attempt at a name first. */
  async recover(): Promise<void> {
    await this.reload()
    for (const intent of this.#intents) {
      const topic = await this.complete(intent)
      if (topic === undefined && Date.now() - intent.begunMs > GIVE_UP_MS) await this.end(intent)
    }
  }

  /** One at a time, so that an older reading never replaces a newer one. */
  reload(): Promise<void> {
    const reloaded = this.#reloading.then(() => this.#load())
    this.#reloading = reloaded.catch(() => undefined)
    return reloaded
  }

  /** A shell that the worker may not describe would hold its name for ever. */
  async #assertVisible(name: string): Promise<void> {
    const { upstream } = this.#services
    await upstream.describeTopics([name])
    await upstream.describeConfigs(name).catch((error: unknown) => {
      if (isKind(error, 'invalid')) throw error
    })
  }

  async #load(): Promise<void> {
    const rows = await this.#sql
      .selectFrom('gateway_creations')
      .selectAll()
      .orderBy('begun_ms', 'desc')
      .execute()
    const names = new Set(rows.map((row) => row.name))
    const hasEnded = [...this.names].some((name) => !names.has(name))
    // The topic must be known before its name is let go, or it would pass for classic.
    if (hasEnded) await this.#services.topics.refresh()
    const hasChanged = hasEnded || names.size !== this.names.size
    this.names = names
    this.#intents = rows.map(({ id, name, settings, begun_ms }) => ({
      id,
      name,
      settings: JSON.parse(settings) as SettingTexts,
      begunMs: Number(begun_ms),
    }))
    if (hasChanged) this.#onChange()
  }

  #announce(): Promise<void> {
    this.#services.database.notify(CREATIONS_CHANNEL)
    return this.reload()
  }
}
