// The settings that secure a standalone cluster, and what follows from them.
import { isLoopback } from '../../../runtime/http/browsers.ts'
import { type Login, parseUser } from '../../../runtime/http/settings.ts'
import {
  choice,
  custom,
  duration,
  flag,
  list,
  optional,
  type ValuesOf,
} from '../../../runtime/settings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { GATEWAY_SETTINGS } from '../../gateway/service.ts'

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const
export type Mechanism = (typeof MECHANISMS)[number]

/** Each costs two key derivations at every start. */
const MAX_USERS = 1000

// No message here repeats the value, since any part of it may be a password.
function parseUsers(value: string): readonly Login[] {
  const users = list(custom('', parseUser)).parse(value)
  if (users.length === 0 || users.length > MAX_USERS) {
    throw new Error(`must list from 1 to ${MAX_USERS} users, as NAME:PASSWORD,NAME:PASSWORD`)
  }
  if (users.some(({ name, secret }) => /\p{Cc}/u.test(name + secret))) {
    throw new Error('has a line break or a control character in an entry. Put commas between users')
  }
  if (new Set(users.map(({ name }) => name)).size < users.length) {
    throw new Error('names a user twice. Keep one password for each')
  }
  return users
}

/** As in Kafka, semicolons separate them, since a principal's name may hold commas. */
function parseSuperUsers(value: string): readonly string[] {
  const entries = value.split(';').filter((entry) => entry.trim() !== '')
  const names = entries.map((entry) => /^\s*user\s*:(.*\S)\s*$/i.exec(entry)?.[1]?.trim())
  if (names.length > 0 && names.every((name) => name && !/,\s*user\s*:/i.test(name))) {
    return names.map((name) => `User:${name}`)
  }
  throw new Error(`must look like User:ann;User:bob, not "${value}"`)
}

export const SECURITY_SETTINGS = {
  'gateway.host': GATEWAY_SETTINGS['gateway.host'],
  'standalone.users': optional(
    custom(
      'Without Kafka: `NAME:PASSWORD,…`. With any, every client must log in.',
      parseUsers,
      undefined,
      'PASSWORD',
    ),
  ),
  'standalone.sasl.mechanisms': list(
    choice('Without Kafka: how clients may log in.', MECHANISMS),
    MECHANISMS.join(),
  ),
  'standalone.allow.unauthenticated': flag(
    'Without Kafka: listen beyond loopback although no user is set.',
    false,
  ),
  'connections.max.reauth.ms': duration(
    'Without Kafka: how long a login lasts before the client must repeat it. 0 is for ever.',
    0,
  ),
  'super.users': optional(
    custom(
      'Without Kafka: who may do anything, as in `User:ann;User:bob`. With any, ACLs bind all others.',
      parseSuperUsers,
    ),
  ),
  'allow.everyone.if.no.acl.found': flag(
    'Without Kafka: whether a resource that no ACL covers is open to all.',
    false,
  ),
}
export type SecurityConfig = ValuesOf<typeof SECURITY_SETTINGS>

export interface SecurityPlan {
  readonly needsLogin: boolean
  readonly checksAcls: boolean
  readonly mechanisms: readonly Mechanism[]
  /** The names of those in the settings. */
  readonly users: readonly string[]
  /** Principals, such as `User:ann`. */
  readonly superUsers: readonly string[]
  readonly allowsIfNoAcl: boolean
  /** Whether other machines can connect without a login. */
  readonly isExposed: boolean
}

/** Throws `invalid` where a worker that serves clients must refuse to listen. */
export function securityOf(config: SecurityConfig, servesClients = true): SecurityPlan {
  const host = config['gateway.host']
  const users = (config['standalone.users'] ?? []).map(({ name }) => name)
  const superUsers = config['super.users'] ?? []
  const isExposed = servesClients && users.length === 0 && !isLoopback(host)
  if (isExposed && !config['standalone.allow.unauthenticated']) {
    const message = `With no Kafka to check logins, gateway.host=${host} would let anyone on the network read and write topics. Set standalone.users, or else standalone.allow.unauthenticated=true.`
    throw new IcebridgeError('invalid', message)
  }
  return {
    needsLogin: users.length > 0,
    checksAcls: superUsers.length > 0,
    mechanisms: config['standalone.sasl.mechanisms'],
    users,
    superUsers,
    allowsIfNoAcl: config['allow.everyone.if.no.acl.found'],
    isExposed,
  }
}
