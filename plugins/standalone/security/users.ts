// Who can log in: the users in the settings, and then those in the database.
import type { Login } from '../../../runtime/http/settings.ts'
import type { Transaction } from '../../../runtime/services.ts'
import {
  type Credential,
  decoy,
  derive,
  fitsPassword,
  SCRAMS,
  type Scram,
  saltingFor,
} from './credentials.ts'
import type { Directory } from './mechanisms.ts'
import { readHead, tablesOf } from './tables.ts'

export class Users implements Directory {
  /** Those in the settings. They are never stored, so removing one there removes it for good. */
  readonly fixed: ReadonlyMap<string, readonly Credential[]>
  readonly #sql: Transaction
  readonly #saltKey: Buffer
  #checking: Promise<unknown> = Promise.resolve()

  private constructor(sql: Transaction, saltKey: Buffer, fixed: Users['fixed']) {
    this.#sql = sql
    this.#saltKey = saltKey
    this.fixed = fixed
  }

  /** Keys are derived now, since a first login that took longer would give the name away. */
  static async open(sql: Transaction, logins: readonly Login[]): Promise<Users> {
    const { salt_key: saltKey } = await readHead(sql)
    const entries = logins.map(async ({ name, secret }) => {
      const derived = SCRAMS.map((scram) => derive(saltingFor(scram, saltKey, name), secret))
      return [name, await Promise.all(derived)] as const
    })
    return new Users(sql, saltKey, new Map(await Promise.all(entries)))
  }

  /** Does the same work whoever is asked for. Nothing is cached, so a change applies at once. */
  async credential(name: string, scram: Scram): Promise<Credential> {
    const row = await tablesOf(this.#sql)
      .selectFrom('standalone_credentials')
      .selectAll()
      .where('name', '=', name)
      .where('mechanism', '=', BigInt(scram.code))
      .executeTakeFirst()
    const nobody = decoy(saltingFor(scram, this.#saltKey, name))
    const stored = row && {
      scram,
      salt: row.salt,
      iterations: Number(row.iterations),
      storedKey: row.stored_key,
      serverKey: row.server_key,
    }
    return this.fixed.get(name)?.find((one) => one.scram === scram) ?? stored ?? nobody
  }

  /**
   * Tries both kinds of credential, real or not. One check runs at a time, which leaves the other
   * threads to files and compression. At most one waits for each connection.
   */
  async hasPassword(name: string, password: string, signal: AbortSignal): Promise<boolean> {
    const credentials = await Promise.all(SCRAMS.map((scram) => this.credential(name, scram)))
    const checked = this.#checking.then(async () => {
      signal.throwIfAborted()
      const fits: boolean[] = []
      for (const credential of credentials) fits.push(await fitsPassword(credential, password))
      return fits.includes(true)
    })
    this.#checking = checked.catch(() => undefined)
    return checked
  }
}
