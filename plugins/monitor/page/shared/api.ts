// Calls the worker's routes, with the login that was typed into this tab.
import { parse } from 'lossless-json'

const LOGIN_KEY = 'icebridge.authorization'
/** Sent to `window` when the worker wants a login. */
export const LOGIN_NEEDED = 'icebridge:login-needed'

export class ApiError extends Error {
  /** Zero if the worker did not answer. */
  readonly status: number
  readonly body: unknown

  constructor(status: number, message: string, body?: unknown) {
    super(message)
    this.status = status
    this.body = body
  }
}

export interface Call {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'DELETE'
  readonly body?: unknown
  readonly signal?: AbortSignal
  /** Gives numbers as `LosslessNumber`s, so that none is rounded. */
  readonly isExact?: boolean
}

export function storedLogin(): string | null {
  return sessionStorage.getItem(LOGIN_KEY)
}

export function storeLogin(authorization: string | null): void {
  if (authorization === null) sessionStorage.removeItem(LOGIN_KEY)
  else sessionStorage.setItem(LOGIN_KEY, authorization)
}

/** `path` is the route's, such as `/topics/orders`. Throws an `ApiError`. */
export async function call<T>(path: string, options: Call = {}): Promise<T> {
  const { status, text } = await exchange(path, options)
  if (status === 401) window.dispatchEvent(new Event(LOGIN_NEEDED))
  const body = jsonOf(text, options.isExact)
  if (status < 300 && (body !== undefined || text === '')) return body as T
  const message = (body as { message?: unknown } | null | undefined)?.message
  if (typeof message === 'string') throw new ApiError(status, message, body)
  throw new ApiError(0, `Something other than the worker answered, with status ${status}.`)
}

export function post<T>(path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  return call<T>(path, { method: 'POST', body, signal })
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

async function exchange(
  path: string,
  { method, body, signal }: Call,
): Promise<{ status: number; text: string }> {
  const headers = new Headers()
  const login = storedLogin()
  if (login !== null) headers.set('authorization', login)
  if (body !== undefined) headers.set('content-type', 'application/json')
  // The page lives at ui/, perhaps under a proxy's prefix. A password in its address is left out,
  // since fetch refuses those.
  const url = new URL(`..${path}`, location.origin + location.pathname)
  try {
    const request = { method, headers, signal, body: JSON.stringify(body) }
    const response = await fetch(url, { ...request, cache: 'no-store' })
    return { status: response.status, text: await response.text() }
  } catch {
    throw new ApiError(0, 'The worker does not answer.')
  }
}

function jsonOf(text: string, isExact = false): unknown {
  try {
    return isExact ? parse(text) : JSON.parse(text)
  } catch {
    return undefined
  }
}
