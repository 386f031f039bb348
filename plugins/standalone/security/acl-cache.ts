// One worker's copy of the ACLs, which it refuses to use once it may be too old.
import type { Scope } from '../../../runtime/plugin.ts'
import type { Database, Transaction } from '../../../runtime/services.ts'
import { Bell, repeat } from '../../../runtime/waiting.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { readAcls } from './acl-rows.ts'
import type { Acl } from './acls.ts'
import { Authorizer } from './authorizer.ts'
import type { SecurityPlan } from './settings.ts'
import { readHead } from './tables.ts'

const CHANNEL = 'standalone_acls'
const POLL_MS = 1000
export const MAX_STALE_MS = 10_000

export class AclCache {
  acls: readonly Acl[] = []
  authorizer: Authorizer
  readonly #database: Database
  readonly #plan: SecurityPlan
  #revision: bigint | undefined
  #checkedMs = Number.NEGATIVE_INFINITY
  #refreshing: Promise<unknown> = Promise.resolve()

  constructor(database: Database, plan: SecurityPlan) {
    this.#database = database
    this.#plan = plan
    this.authorizer = new Authorizer([], plan)
  }

  follow(scope: Scope): void {
    const changed = new Bell()
    scope.defer(this.#database.listen(CHANNEL, () => changed.ring()))
    repeat(scope, 'reading ACLs', POLL_MS, () => this.refresh(), changed)
  }

  /** Not a denial, which clients take as final, but an `unavailable` that makes them try again. */
  requireFresh(nowMs = performance.now()): void {
    if (nowMs - this.#checkedMs <= MAX_STALE_MS) return
    const message = `This worker has not been able to read the ACLs for ${MAX_STALE_MS} ms.`
    throw new IcebridgeError('unavailable', message)
  }

  /** One at a time, so that an older copy never replaces a newer. */
  refresh(): Promise<void> {
    const done = this.#refreshing.then(() => this.#read())
    this.#refreshing = done.catch(() => undefined)
    return done
  }

  /** When it resolves, this worker acts on the change. */
  async change<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const result = await this.#database.transaction(work)
    this.#database.notify(CHANNEL)
    await this.refresh()
    return result
  }

  async #read(): Promise<void> {
    const beganMs = performance.now()
    // The revision is read first, so a change in between costs only another reading.
    const { revision } = await readHead(this.#database.sql)
    if (revision !== this.#revision) {
      this.acls = await readAcls(this.#database.sql)
      this.authorizer = new Authorizer(this.acls, this.#plan)
      this.#revision = revision
    }
    this.#checkedMs = beganMs
  }
}
