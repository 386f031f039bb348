// DescribeUserScramCredentials and AlterUserScramCredentials.
import type { Logger } from 'pino'
import type { Database, Transaction } from '../../../runtime/services.ts'
import { groupBy } from '../../../schemas/group-by.ts'
import {
  AlterUserScramCredentials,
  type AlterUserScramCredentialsRequestScramCredentialDeletion as Deletion,
  DescribeUserScramCredentials,
  type AlterUserScramCredentialsRequestScramCredentialUpsertion as Upsertion,
} from '../../../schemas/kafka/codec.ts'
import { type Handler, handler } from '../broker/handler.ts'
import { credentialOf, MAX_ITERATIONS, MIN_ITERATIONS, SCRAMS, type Scram } from './credentials.ts'
import { audit, DONE, type Outcome, refusal, unlessAllowed } from './outcomes.ts'
import { raiseRevision, tablesOf } from './tables.ts'
import type { Users } from './users.ts'

const VERSIONS = { min: 0, max: 0 }
const MAX_NAME_LENGTH = 255
const MAX_SALT_BYTES = 1024
const MAX_CHANGES = 1000
const MAX_CREDENTIALS = 100_000

const TWICE = refusal('DUPLICATE_RESOURCE', 'A request may name each user only once.')
const MISSING = refusal('RESOURCE_NOT_FOUND', 'The user has no such credential.')
const FIXED = refusal('POLICY_VIOLATION', 'The user is in standalone.users. Change it there.')
const UNKNOWN = refusal('UNSUPPORTED_SASL_MECHANISM', 'Use SCRAM-SHA-256 or SCRAM-SHA-512.')
const TOO_MANY = refusal('INVALID_REQUEST', `Change at most ${MAX_CHANGES} users in one request.`)

function unacceptable(message: string): Outcome {
  return refusal('UNACCEPTABLE_CREDENTIAL', message)
}

async function upsert(transaction: Transaction, scram: Scram, given: Upsertion): Promise<Outcome> {
  const { name, salt, iterations, saltedPassword } = given
  if (iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS) {
    return unacceptable(`Use from ${MIN_ITERATIONS} to ${MAX_ITERATIONS} iterations.`)
  }
  if (salt.length === 0 || salt.length > MAX_SALT_BYTES || saltedPassword.length === 0) {
    return unacceptable(`Give a salted password, and a salt of 1 to ${MAX_SALT_BYTES} bytes.`)
  }
  const tables = tablesOf(transaction)
  const { others } = await tables
    .selectFrom('standalone_credentials')
    .select(({ fn }) => fn.countAll<bigint>().as('others'))
    .where('name', '!=', name)
    .executeTakeFirstOrThrow()
  if (others >= MAX_CREDENTIALS) {
    return unacceptable(`The cluster has ${MAX_CREDENTIALS} credentials. Delete some.`)
  }
  const { storedKey, serverKey } = credentialOf({ scram, salt, iterations }, saltedPassword)
  const keys = {
    salt,
    iterations: BigInt(iterations),
    stored_key: storedKey,
    server_key: serverKey,
  }
  await tables
    .insertInto('standalone_credentials')
    .values({ name, mechanism: BigInt(scram.code), ...keys })
    .onConflict((conflict) => conflict.columns(['name', 'mechanism']).doUpdateSet(keys))
    .execute()
  return DONE
}

async function apply(
  transaction: Transaction,
  change: Deletion | Upsertion,
  { fixed }: Users,
): Promise<Outcome> {
  const { name, mechanism } = change
  if (fixed.has(name)) return FIXED
  if (name === '' || name.length > MAX_NAME_LENGTH || name.includes('\0')) {
    return unacceptable(`A user's name has 1 to ${MAX_NAME_LENGTH} characters, and no NUL.`)
  }
  const scram = SCRAMS.find(({ code }) => code === mechanism)
  if (scram === undefined) return UNKNOWN
  if ('salt' in change) return upsert(transaction, scram, change)
  const deleted = await tablesOf(transaction)
    .deleteFrom('standalone_credentials')
    .where('name', '=', name)
    .where('mechanism', '=', BigInt(mechanism))
    .returning('name')
    .execute()
  return deleted.length > 0 ? DONE : MISSING
}

type Infos = { mechanism: number; iterations: number }[]

async function infosByUser(sql: Transaction, { fixed }: Users): Promise<Map<string, Infos>> {
  const rows = await tablesOf(sql)
    .selectFrom('standalone_credentials')
    .select(['name', 'mechanism', 'iterations'])
    .orderBy('name')
    .orderBy('mechanism')
    .execute()
  const stored = rows.map(({ name, mechanism, iterations }) => ({
    name,
    mechanism: Number(mechanism),
    iterations: Number(iterations),
  }))
  const infos: Map<string, Infos> = groupBy(stored, ({ name }) => name)
  for (const [name, credentials] of fixed) {
    infos.set(
      name,
      credentials.map(({ scram, iterations }) => ({ mechanism: scram.code, iterations })),
    )
  }
  return infos
}

export function userHandlers(database: Database, users: Users, log: Logger): Handler[] {
  const describe = handler(DescribeUserScramCredentials, VERSIONS, async (call) => {
    const asked = (call.body.users ?? []).map(({ name }) => name)
    const refused = unlessAllowed(call, 'describe')
    if (refused) return { ...refused, results: asked.map((user) => ({ user, ...refused })) }
    const infos = await infosByUser(database.sql, users)
    const mentions = groupBy(asked.length > 0 ? asked : infos.keys(), (name) => name)
    const results = [...mentions].map(([user, { length }]) => {
      const credentialInfos = infos.get(user)
      if (length > 1) return { user, ...TWICE }
      return credentialInfos ? { user, ...DONE, credentialInfos } : { user, ...MISSING }
    })
    return { ...DONE, results }
  })

  const alter = handler(AlterUserScramCredentials, VERSIONS, async (call) => {
    const changes = groupBy([...call.body.deletions, ...call.body.upsertions], ({ name }) => name)
    const refused =
      unlessAllowed(call, 'alter') ?? (changes.size > MAX_CHANGES ? TOO_MANY : undefined)
    if (refused) return { results: [...changes.keys()].map((user) => ({ user, ...refused })) }
    const results: (Outcome & { user: string })[] = []
    await database.transaction(async (transaction) => {
      await raiseRevision(transaction)
      for (const [user, [change, another]] of changes) {
        const outcome = change && !another ? await apply(transaction, change, users) : TWICE
        results.push({ user, ...outcome })
      }
    })
    const names = results.filter(({ errorCode }) => errorCode === 0).map(({ user }) => user)
    if (names.length > 0) audit(log, call, { names }, 'Credentials were changed')
    return { results }
  })

  return [describe, alter]
}
