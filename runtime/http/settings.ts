// The worker settings that secure HTTP.
import { custom, flag, list, optional, type Setting, type ValuesOf } from '../settings.ts'
import { KEYSTORE_SETTINGS, withPrefix } from '../tls/settings.ts'

export interface Login {
  /** What the log calls whoever uses it. */
  readonly name: string
  readonly secret: string
}

const MIN_TOKEN_LENGTH = 16

// No message here repeats the value.
export function parseUser(entry: string): Login {
  const colon = entry.indexOf(':')
  const login = { name: entry.slice(0, colon).trim(), secret: entry.slice(colon + 1).trim() }
  if (colon > 0 && login.secret !== '') return login
  throw new Error('must look like NAME:SECRET,NAME:SECRET, with no comma inside a secret')
}

function parseToken(entry: string): Login {
  const login = entry.includes(':') ? parseUser(entry) : { name: 'token', secret: entry }
  if (login.secret.length >= MIN_TOKEN_LENGTH && /^[!-~]+$/.test(login.secret)) return login
  throw new Error(
    `needs tokens of at least ${MIN_TOKEN_LENGTH} ASCII characters without spaces. Make one with: openssl rand -hex 24`,
  )
}

function logins(
  doc: string,
  parse: (entry: string) => Login,
): Setting<readonly Login[] | undefined> {
  return optional({ ...list(custom(doc, parse)), type: 'PASSWORD' })
}

function parseHostName(name: string): string {
  if (/^[\w.-]+$/.test(name)) return name.toLowerCase()
  throw new Error('must list host names, with no scheme and no port')
}

export const HTTP_SECURITY_SETTINGS = {
  'rest.auth.admin.tokens': logins(
    'Bearer tokens that may do anything: `NAME:TOKEN,…`.',
    parseToken,
  ),
  'rest.auth.admin.users': logins(
    'Basic logins that may do anything: `NAME:PASSWORD,…`.',
    parseUser,
  ),
  'rest.auth.readonly.tokens': logins('Tokens that change nothing and see no records.', parseToken),
  'rest.auth.readonly.users': logins('Logins that change nothing and see no records.', parseUser),
  'rest.allow.unauthenticated': flag('Listen beyond loopback although no login is set.', false),
  'rest.allowed.hosts': optional(
    list(custom('Further names for this worker, such as that of a reverse proxy.', parseHostName)),
  ),
  ...withPrefix('rest.', KEYSTORE_SETTINGS),
}
export type HttpConfig = ValuesOf<typeof HTTP_SECURITY_SETTINGS> & { readonly 'rest.host': string }
