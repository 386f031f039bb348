// Checks and stores a change to one user's SCRAM credentials.
import type { Transaction } from '../../../runtime/services.ts'
import type {
  AlterUserScramCredentialsRequestScramCredentialDeletion as Deletion,
  AlterUserScramCredentialsRequestScramCredentialUpsertion as Upsertion,
} from '../../../schemas/kafka/codec.ts'
import type { Failure } from '../../../schemas/kafka/failure.ts'
import { DONE, refusal } from '../broker/refusal.ts'
import { credentialOf, MAX_ITERATIONS, MIN_ITERATIONS, SCRAMS, type Scram } from './credentials.ts'
import { tablesOf } from './tables.ts'

const MAX_NAME_LENGTH = 255
const MAX_SALT_BYTES = 1024
const MAX_CREDENTIALS = 100_000

export const TWICE = refusal('DUPLICATE_RESOURCE', 'A request may name each user only once.')
export const MISSING = refusal('RESOURCE_NOT_FOUND', 'The user has no such credential.')
const UNKNOWN = refusal('UNSUPPORTED_SASL_MECHANISM', 'Use SCRAM-SHA-256 or SCRAM-SHA-512.')

function unacceptable(message: string): Failure {
  return refusal('UNACCEPTABLE_CREDENTIAL', message)
}

function weaknessOf({ salt, iterations, saltedPassword }: Upsertion): Failure | undefined {
  if (iterations < MIN_ITERATIONS || iterations > MAX_ITERATIONS) {
    return unacceptable(`Use from ${MIN_ITERATIONS} to ${MAX_ITERATIONS} iterations.`)
  }
  if (salt.length > 0 && salt.length <= MAX_SALT_BYTES && saltedPassword.length > 0)
    return undefined
  return unacceptable(`Give a salted password, and a salt of 1 to ${MAX_SALT_BYTES} bytes.`)
}

async function upsert(transaction: Transaction, scram: Scram, given: Upsertion): Promise<Failure> {
  const { name, salt, iterations, saltedPassword } = given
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

/** Takes all that a request says of one user. As in Kafka, the first is judged before a second is refused. */
export async function changeCredential(
  transaction: Transaction,
  [change, another]: readonly (Deletion | Upsertion)[],
): Promise<Failure> {
  if (!change?.name || change.name.length > MAX_NAME_LENGTH || change.name.includes('\0')) {
    return unacceptable(`A user's name has 1 to ${MAX_NAME_LENGTH} characters, and no NUL.`)
  }
  const scram = SCRAMS.find(({ code }) => code === change.mechanism)
  if (scram === undefined) return UNKNOWN
  if ('salt' in change) {
    return weaknessOf(change) ?? (another ? TWICE : upsert(transaction, scram, change))
  }
  const tables = tablesOf(transaction)
  const key = { name: change.name, mechanism: BigInt(scram.code) }
  const found = await tables
    .selectFrom('standalone_credentials')
    .select('name')
    .where(({ and }) => and(key))
    .executeTakeFirst()
  if (found === undefined) return MISSING
  if (another) return TWICE
  await tables
    .deleteFrom('standalone_credentials')
    .where(({ and }) => and(key))
    .execute()
  return DONE
}
