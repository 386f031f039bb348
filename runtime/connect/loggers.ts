// Kafka Connect's routes for log levels.
import type { FastifyInstance } from 'fastify'
import { IcebridgeError } from '../../schemas/errors.ts'
import { type LoggerLevel, type LogLevels, ROOT_LOGGER } from '../log-levels.ts'
import { choice, parseSetting } from '../settings.ts'
import type { ClusterLevels } from './cluster-levels.ts'
import { objectIn, parameter, type Query } from './requests.ts'

const LEVELS = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR', 'FATAL', 'OFF']
const SCOPE = choice('Which workers take the level.', ['worker', 'cluster'], 'worker')
const LEGAL_NAME = /^\P{Cc}{1,600}$/u

type Named = { Params: { logger: string }; Querystring: Query }

function shown({ level, modifiedMs }: LoggerLevel): object {
  return { level: level === 'silent' ? 'OFF' : level.toUpperCase(), last_modified: modifiedMs }
}

function levelIn(body: unknown): string {
  const { level } = objectIn(body, 'The body')
  if (typeof level !== 'string') {
    throw new IcebridgeError('invalid', 'The body must name a level, as in {"level": "DEBUG"}.')
  }
  const name = level.trim().toUpperCase()
  if (LEVELS.includes(name)) return name === 'OFF' ? 'silent' : name.toLowerCase()
  throw new IcebridgeError(
    'missing',
    `There is no level ${level}. Use one of ${LEVELS.join(', ')}.`,
  )
}

/** Log4j's settings spell it in capitals. */
function loggerIn({ logger }: Named['Params']): string {
  if (LEGAL_NAME.test(logger)) return logger === 'ROOT' ? ROOT_LOGGER : logger
  throw new IcebridgeError('invalid', "A logger's name has 1 to 600 printable characters.")
}

export function addLoggerRoutes(
  http: FastifyInstance,
  levels: LogLevels,
  cluster: ClusterLevels,
): void {
  http.get('/admin/loggers', async () =>
    Object.fromEntries([...levels.all()].map(([name, level]) => [name, shown(level)])),
  )

  http.get<Named>('/admin/loggers/:logger', async ({ params }) => {
    const level = levels.all().get(loggerIn(params))
    if (level) return shown(level)
    throw new IcebridgeError('missing', `This worker has no logger named ${params.logger}.`)
  })

  http.put<Named>('/admin/loggers/:logger', async ({ params, query, body }, reply) => {
    const scope = parseSetting('scope', SCOPE, parameter(query, 'scope'))
    if (scope === 'worker') return levels.set(loggerIn(params), levelIn(body), Date.now())
    await cluster.set(loggerIn(params), levelIn(body))
    return reply.code(204).send()
  })
}
