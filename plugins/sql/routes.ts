// Serves `POST /sql`.
import type { FastifyInstance } from 'fastify'
import { STATUS_OF_KIND } from '../../runtime/http/statuses.ts'
import type { Scope } from '../../runtime/plugin.ts'
import { redactAnswer } from '../../runtime/secrets.ts'
import { IcebridgeError, messageOf } from '../../schemas/errors.ts'
import { SqlMistake } from '../../schemas/sql/mistake.ts'
import type { Needs } from './needs.ts'

/** A script is parsed on the worker's event loop. */
const MAX_BODY_BYTES = 256 * 1024

export function addSqlRoute(scope: Scope, http: FastifyInstance, needs: Needs): void {
  const options = { bodyLimit: MAX_BODY_BYTES, config: { showsRecords: true } }
  http.post<{ Body: { sql?: unknown } | null }>('/sql', options, async ({ body }, reply) => {
    if (typeof body?.sql !== 'string') {
      throw new IcebridgeError('invalid', 'Send the statements as {"sql": "…"}.')
    }
    const hungUp = new AbortController()
    if (reply.raw.destroyed) hungUp.abort()
    reply.raw.once('close', () => hungUp.abort())
    const { runScript } = await import('./script.ts')
    const { results, failure } = await runScript(needs, body.sql, hungUp.signal)
    const answer = `"results":[${results.join()}]`
    reply.type('application/json; charset=utf-8')
    if (failure === undefined) return `{${answer}}`

    const { error, place } = failure
    const status = error instanceof IcebridgeError ? STATUS_OF_KIND[error.kind] : 500
    if (status === 500) scope.log.error({ err: error }, 'A statement failed')
    const refusal = JSON.stringify({
      error_code: status,
      message: redactAnswer(status, messageOf(error)),
      line: place?.line,
      column: place?.column,
      hint: error instanceof SqlMistake ? error.hint : undefined,
    })
    reply.code(status)
    return `${refusal.slice(0, -1)},${answer}}`
  })
}
