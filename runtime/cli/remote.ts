// What the commands that talk to a worker share: their options, and an HTTP client.
import { readFile } from 'node:fs/promises'
import type { IncomingMessage } from 'node:http'
import type { RequestOptions } from 'node:https'
import { unescape as percentDecode } from 'node:querystring'
import { text as readText } from 'node:stream/consumers'
import { type Command, Option } from 'commander'
import { type NumberParser, parse, stringify } from 'lossless-json'
import { IcebridgeError, messageOf } from '../../schemas/errors.ts'
import { exactNumber } from '../connectors/json.ts'
import { kindOfStatus } from '../http/statuses.ts'

export interface RemoteOptions {
  readonly url: string
  readonly json?: boolean
  readonly caFile?: string
}

export interface WorkerClient {
  /** An integer that a `number` cannot hold arrives as a `bigint`. */
  request<T>(method: string, path: string, body?: unknown): Promise<T>
}

export type Exchange = (
  method: string,
  path: string,
  body?: unknown,
  signal?: AbortSignal,
) => Promise<{ status: number; answer: unknown }>

const DEFAULT_URL = 'http://127.0.0.1:8183'
const SILENCE_TIMEOUT_MS = 300_000
const UNAUTHORIZED = 401
const LOGIN_REMEDY = 'Set ICEBRIDGE_TOKEN, or ICEBRIDGE_BASIC_AUTH=USER:PASSWORD.'

type Headers = Readonly<Record<string, string>>

export function remoteCommand(program: Command, name: string): Command {
  const login = 'log in with ICEBRIDGE_TOKEN, or ICEBRIDGE_BASIC_AUTH=USER:PASSWORD'
  const url = new Option('--url <url>', `a worker's address; ${login}`)
  return program
    .command(name)
    .addOption(url.default(DEFAULT_URL).env('ICEBRIDGE_URL'))
    .option('--json', 'print JSON')
    .option('--ca-file <file>', "the certificate that signed an https worker's own")
}

export function printJson(value: unknown): void {
  process.stdout.write(`${stringify(value, undefined, 2)}\n`)
}

/**
 * For a command that reads refusals itself, or numbers in a way of its own. With a `silenceMs` of 0,
 * it waits for as long as the connection lives.
 */
export function workerExchange(
  options: RemoteOptions,
  readNumber: NumberParser = exactNumber,
  silenceMs = SILENCE_TIMEOUT_MS,
): Exchange {
  const root = rootOf(options.url)
  const login = loginHeaders(root)
  return async (method, path, body, signal) => {
    const url = new URL(root.origin + root.pathname.replace(/\/$/, '') + path)
    const ca = options.caFile === undefined ? undefined : await readCaFile(options.caFile)
    const sending = exchange(
      url,
      { method, login, ca, signal, timeout: silenceMs },
      stringify(body),
    )
    const { status, text } = await sending.catch((cause) => {
      const message = `Cannot reach a worker at ${root.origin} (${messageOf(cause)}). ${remedyFor(cause)}`
      throw new IcebridgeError('unavailable', message, { cause })
    })
    if (status === UNAUTHORIZED) {
      const fault = login.authorization ? 'does not know this login' : 'needs a login'
      throw new IcebridgeError('invalid', `The worker at ${root.origin} ${fault}. ${LOGIN_REMEDY}`)
    }
    return { status, answer: parseAnswer(text, status, root, readNumber) }
  }
}

export function workerClient(options: RemoteOptions): WorkerClient {
  const send = workerExchange(options)
  return {
    async request<T>(method: string, path: string, body?: unknown): Promise<T> {
      const { status, answer } = await send(method, path, body)
      if (status < 300) return answer as T
      const message = (answer as { message?: string } | undefined)?.message
      throw new IcebridgeError(kindOfStatus(status), message ?? `The worker answered ${status}.`)
    },
  }
}

function rootOf(given: string): URL {
  const url = given.includes('://') ? given.trim() : `http://${given.trim()}`
  if (URL.canParse(url) && /^https?:/i.test(url)) return new URL(url)
  throw new IcebridgeError('invalid', `--url must look like ${DEFAULT_URL}.`)
}

/** A login in the address is meant for this very worker, so it comes before the variables. */
function loginHeaders({ username, password }: URL): Headers {
  const basic = (pair: string): Headers => ({
    authorization: `Basic ${Buffer.from(pair).toString('base64')}`,
  })
  if (username !== '') return basic(percentDecode(`${username}:${password}`))
  const token = process.env.ICEBRIDGE_TOKEN?.trim()
  if (token) return { authorization: `Bearer ${token}` }
  const pair = process.env.ICEBRIDGE_BASIC_AUTH?.trim()
  return pair ? basic(pair) : {}
}

function remedyFor({ code = '' }: NodeJS.ErrnoException): string {
  if (code === 'ERR_INVALID_CHAR') return 'ICEBRIDGE_TOKEN must be one line of ASCII text.'
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return 'Use a name from its certificate in --url.'
  if (code === 'CERT_HAS_EXPIRED') return "Renew the worker's certificate."
  if (/CERT|SIGNATURE/.test(code)) return 'Name the authority that signed it with --ca-file.'
  if (code === 'EPROTO') return 'If it serves plain HTTP, begin --url with http://.'
  if (code === 'ECONNRESET') return 'If it serves HTTPS, begin --url with https://.'
  return 'Start one with "icebridge start", or name it with --url.'
}

async function readCaFile(path: string): Promise<Buffer> {
  const file = await readFile(path).catch((cause) => {
    throw new IcebridgeError('invalid', `Cannot read --ca-file: ${messageOf(cause)}.`, { cause })
  })
  if (file.includes('-----BEGIN CERTIFICATE-----')) return file
  throw new IcebridgeError('invalid', `--ca-file ${path} holds no PEM certificate.`)
}

async function exchange(
  url: URL,
  { login, ...options }: RequestOptions & { login: Headers },
  body: string | undefined,
): Promise<{ status: number; text: string }> {
  const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'))
  const headers = {
    ...login,
    ...(body && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) }),
  }
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const sent = request(url, { ...options, headers }, resolve)
    sent.on('timeout', () => sent.destroy(new Error('no answer')))
    sent.on('error', reject)
    sent.end(body)
  })
  return { status: response.statusCode ?? 0, text: await readText(response) }
}

function parseAnswer(text: string, status: number, root: URL, readNumber: NumberParser): unknown {
  if (text === '') return undefined
  try {
    return parse(text, undefined, readNumber)
  } catch (cause) {
    const message = `${root.origin} answered ${status} with something other than JSON. Check --url.`
    throw new IcebridgeError('unavailable', message, { cause })
  }
}
