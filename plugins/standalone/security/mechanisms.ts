// The server's side of PLAIN (RFC 4616) and SCRAM (RFC 5802).
import { randomBytes } from 'node:crypto'
import { type Credential, countersign, SCRAMS, type Scram } from './credentials.ts'
import type { Mechanism } from './settings.ts'

export interface Directory {
  /** Anybody has one: for a stranger it is a decoy. */
  credential(name: string, scram: Scram): Promise<Credential>
  hasPassword(name: string, password: string, signal: AbortSignal): Promise<boolean>
}

/** `undefined` is a refusal, whose reason is told to nobody. */
export type Turn =
  | { readonly reply: string; readonly next: Step }
  | { readonly reply: string; readonly user: string }
  | undefined
export type Step = (token: string) => Promise<Turn>

/** As in Kafka, there is no channel binding. */
const GREETING = /^(n,(?:a=([^,]+))?,)(n=([^,\0]+),r=([!-+\--~]+)(?:,.*)?)$/s
const RESPONSE = /^(c=([^,]+),r=([^,]+)(?:,.*)?),p=([A-Za-z0-9+/]+=*)$/s

export function firstStep(mechanism: Mechanism, directory: Directory, signal: AbortSignal): Step {
  const scram = SCRAMS.find(({ name }) => name === mechanism)
  return scram === undefined ? plainStep(directory, signal) : scramStep(scram, directory)
}

function plainStep(directory: Directory, signal: AbortSignal): Step {
  return async (token) => {
    const [actingAs, user, password, ...rest] = token.split('\0')
    if (!user || !password || rest.length > 0 || (actingAs && actingAs !== user)) return undefined
    return (await directory.hasPassword(user, password, signal)) ? { reply: '', user } : undefined
  }
}

export function scramStep(
  scram: Scram,
  directory: Pick<Directory, 'credential'>,
  serverNonce = randomBytes(24).toString('base64url'),
): Step {
  return async (token) => {
    const [, header = '', actingAs, greeting, name, clientNonce] = GREETING.exec(token) ?? []
    if (name === undefined || /=(?!2C|3D)/.test(name)) return undefined
    if (actingAs !== undefined && actingAs !== name) return undefined
    const user = name.replaceAll('=2C', ',').replaceAll('=3D', '=')
    const credential = await directory.credential(user, scram)
    const nonce = clientNonce + serverNonce
    const challenge = `r=${nonce},s=${credential.salt.toString('base64')},i=${credential.iterations}`

    const next: Step = async (last) => {
      const [, response, binding, echoed, proof = ''] = RESPONSE.exec(last) ?? []
      // Before 2.6.1, librdkafka puts its own nonce in front once more. Kafka bears with that too.
      const isFresh = echoed === nonce || echoed === clientNonce + nonce
      if (!isFresh || binding !== Buffer.from(header).toString('base64')) return undefined
      const transcript = [greeting, challenge, response].join(',')
      const signature = countersign(credential, transcript, Buffer.from(proof, 'base64'))
      return signature && { reply: `v=${signature.toString('base64')}`, user }
    }
    return { reply: challenge, next }
  }
}
