// One HTTP exchange, bounded in time and size, and never repeated or redirected.
import { messageOf } from '../../../schemas/errors.ts'
import { parseJson } from '../../../schemas/iceberg/json.ts'

export const MAX_REPLY_BYTES = 64 * 2 ** 20
const MAX_DETAIL_LENGTH = 500
/** Replacing anything shorter would only garble the message. */
const MIN_SECRET_LENGTH = 4

/** In place of a status, when no whole reply arrived. The request may have been carried out. */
const NO_REPLY = 0

export interface HttpRequest {
  readonly method: 'GET' | 'POST'
  readonly url: URL
  /** Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>
  readonly body?: string | undefined
}

export interface Reply {
  readonly status: number
  /** Absent unless the body is a JSON object. */
  readonly json: Readonly<Record<string, unknown>> | undefined
  /** What happened, in words that are safe to log. */
  readonly summary: string
}

/** Never throws. `secrets` are kept out of the summary, even if the server repeats them. */
export async function exchange(
  { url, ...request }: HttpRequest,
  timeoutMs: number,
  secrets: readonly string[],
): Promise<Reply> {
  const what = `${request.method} ${url.origin}${url.pathname}`
  const signal = AbortSignal.timeout(timeoutMs)
  try {
    const response = await fetch(url, { ...request, signal, redirect: 'manual' })
    const json = objectIn(await readBody(response))
    const detail = json === undefined ? 'the body is not JSON' : redact(errorIn(json), secrets)
    const summary = `${what} answered ${response.status}${detail && ` (${detail})`}.`
    return { status: response.status, json, summary }
  } catch (error) {
    const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error)
    const why = signal.aborted ? `no answer in ${timeoutMs} ms` : redact(cause, secrets)
    return { status: NO_REPLY, json: undefined, summary: `${what} failed: ${why}.` }
  }
}

export function isSuccess({ status }: Reply): boolean {
  return status >= 200 && status < 300
}

/** Whether the server turned the request down, and so did not carry it out. */
export function isRejection({ status }: Reply): boolean {
  return status >= 400 && status < 500 && status !== 408
}

/** Whether the same request may succeed later, with nothing mended. */
export function isPassing({ status }: Reply): boolean {
  return status === NO_REPLY || status === 408 || status === 429 || status >= 500
}

/** The text-valued entries of what a server sent as a map of properties. */
export function propertiesIn(json: unknown): Record<string, string> {
  return Object.fromEntries(
    Object.entries(json ?? {}).filter(([, value]) => typeof value === 'string'),
  )
}

async function readBody(response: Response): Promise<string> {
  const chunks: Uint8Array[] = []
  let sizeBytes = 0
  for await (const chunk of response.body ?? []) {
    sizeBytes += chunk.length
    if (sizeBytes > MAX_REPLY_BYTES) throw new Error(`the reply exceeds ${MAX_REPLY_BYTES} bytes`)
    chunks.push(chunk)
  }
  return Buffer.concat(chunks).toString()
}

function objectIn(body: string): Reply['json'] {
  try {
    const json = parseJson(body)
    return typeof json === 'object' && json !== null ? { ...json } : undefined
  } catch {
    return undefined
  }
}

/** Reads Iceberg's form of an error, OAuth2's and AWS's. */
function errorIn(json: Readonly<Record<string, unknown>>): string {
  const { type, message } = (json.error ?? {}) as Record<string, unknown>
  const parts = [type, message, json.error, json.error_description, json.message]
  return parts.filter((part) => typeof part === 'string').join(': ')
}

function redact(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .flatMap((secret) => [secret, new URLSearchParams({ '': secret }).toString().slice(1)])
    .reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text)
    .replace(/\p{Cc}+/gu, ' ')
    .slice(0, MAX_DETAIL_LENGTH)
}
