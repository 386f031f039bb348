// The worker settings that belong to the runtime itself.
import { HTTP_SECURITY_SETTINGS } from '../http/settings.ts'
import { METRICS_SETTINGS } from '../metrics/open.ts'
import { choice, custom, duration, integer, list, optional, text } from '../settings.ts'
import { type AnySettings, isProvider, type Part } from './parts.ts'

function postgresUrl(value: string): string {
  // The value holds a password, so the message does not repeat it.
  if (/^postgres(ql)?:\/\//i.test(value)) return value
  throw new Error('must look like postgres://user:password@host:5432/database')
}

function redisUrl(value: string): string {
  const url = URL.canParse(value) ? new URL(value) : undefined
  if (url && /^rediss?:$/.test(url.protocol) && url.hostname !== '') return url.href
  throw new Error('must look like redis://user:password@host:6379/0, or rediss://… for TLS')
}

export const RUNTIME_SETTINGS = {
  'data.dir': text('Home of the embedded defaults: `objects/`, and SQLite beside it.', './data'),
  'metadata.url': optional(
    custom(
      'A `postgres://…` URL, for many workers. Unset, SQLite in `data.dir`.',
      postgresUrl,
      undefined,
      'PASSWORD',
    ),
  ),
  'queue.url': optional(
    custom(
      'A `redis://…` or `rediss://…` URL for the job queue. Unset, it follows `metadata.url`.',
      redisUrl,
      undefined,
      'PASSWORD',
    ),
  ),
  'rest.host': text('The address that HTTP listens on.', '127.0.0.1'),
  'rest.port': integer('The port that HTTP listens on.', 8183, { max: 65_535 }),
  ...HTTP_SECURITY_SETTINGS,
  roles: list(
    choice('What this worker does: any of `gateway`, `tasks` and `compactor`.', [
      'gateway',
      'tasks',
      'compactor',
    ]),
    'gateway,tasks,compactor',
  ),
  zone: optional(text('The zone that this worker runs in.')),
  'lease.ms': duration(
    'How long after a worker falls silent the others take over. A worker on SQLite is alone, and takes over at once.',
    5000,
    500,
  ),
  'plugin.path': optional(list(text('Folders or packages with more plugins.'))),
  ...METRICS_SETTINGS,
  'log.level': choice(
    'The least severe messages that are logged.',
    ['trace', 'debug', 'info', 'warn', 'error', 'silent'],
    'info',
  ),
}

/** Providers may share a setting. The first to declare it describes it. */
export function workerSettings(parts: readonly Part[]): AnySettings {
  const all: Record<string, AnySettings[string]> = { ...RUNTIME_SETTINGS }
  for (const { config } of parts.filter(isProvider)) {
    for (const [key, setting] of Object.entries(config)) all[key] ??= setting
  }
  return all
}
