// What SCRAM (RFC 5802) keeps in place of a password, and the checks against it.
import { createHash, createHmac, pbkdf2, randomBytes, timingSafeEqual } from 'node:crypto'
import { promisify } from 'node:util'

export interface Scram {
  readonly name: 'SCRAM-SHA-256' | 'SCRAM-SHA-512'
  /** Kafka's number for it. */
  readonly code: number
  readonly digest: string
  readonly keyBytes: number
}

export const SCRAMS: readonly Scram[] = [
  { name: 'SCRAM-SHA-256', code: 1, digest: 'sha256', keyBytes: 32 },
  { name: 'SCRAM-SHA-512', code: 2, digest: 'sha512', keyBytes: 64 },
]

/** Kafka's bounds. The least is also its default. */
export const MIN_ITERATIONS = 4096
export const MAX_ITERATIONS = 16_384

export interface Salting {
  readonly scram: Scram
  readonly salt: Buffer
  readonly iterations: number
}

export interface Credential extends Salting {
  readonly storedKey: Buffer
  readonly serverKey: Buffer
}

function hmac({ digest }: Scram, key: Buffer, text: string): Buffer {
  return createHmac(digest, key).update(text).digest()
}

function hash({ digest }: Scram, bytes: Buffer): Buffer {
  return createHash(digest).update(bytes).digest()
}

export function credentialOf(salting: Salting, saltedPassword: Buffer): Credential {
  const { scram, salt, iterations } = salting
  const storedKey = hash(scram, hmac(scram, saltedPassword, 'Client Key'))
  const serverKey = hmac(scram, saltedPassword, 'Server Key')
  return { scram, salt, iterations, storedKey, serverKey }
}

/** Takes milliseconds, on another thread. */
export async function derive(salting: Salting, password: string): Promise<Credential> {
  const { scram, salt, iterations } = salting
  const salted = await promisify(pbkdf2)(password, salt, iterations, scram.keyBytes, scram.digest)
  return credentialOf(salting, salted)
}

/**
 * For a name with no stored credential. It is the same on every worker and every day, and has the
 * form that Kafka's tools give a salt, so that it does not show whether the user exists.
 */
export function saltingFor(scram: Scram, saltKey: Buffer, name: string): Salting {
  const bits = BigInt(`0x${hmac(scram, saltKey, name).toString('hex')}`)
  const salt = Buffer.from(BigInt.asUintN(130, bits).toString(36))
  return { scram, salt, iterations: MIN_ITERATIONS }
}

/** No password fits it. */
export function decoy(salting: Salting): Credential {
  return credentialOf(salting, randomBytes(salting.scram.keyBytes))
}

export async function fitsPassword(credential: Credential, password: string): Promise<boolean> {
  return timingSafeEqual((await derive(credential, password)).storedKey, credential.storedKey)
}

/** The server's own signature of the transcript, if the client's proof holds. */
export function countersign(
  { scram, storedKey, serverKey }: Credential,
  transcript: string,
  proof: Buffer,
): Buffer | undefined {
  if (proof.length !== scram.keyBytes) return undefined
  const signature = hmac(scram, storedKey, transcript)
  const clientKey = Buffer.from(proof.map((byte, index) => byte ^ signature.readUInt8(index)))
  const isProven = timingSafeEqual(hash(scram, clientKey), storedKey)
  return isProven ? hmac(scram, serverKey, transcript) : undefined
}
