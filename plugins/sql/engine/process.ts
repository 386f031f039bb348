// The worker's end of a sandbox: starts its process, passes calls to it, and ends it.
import { type ChildProcess, fork } from 'node:child_process'
import { builtUrl } from '../../../runtime/built.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { SqlColumn } from '../../../schemas/sql/types.ts'
import { fromFailure, LimitError } from './errors.ts'
import { ALLOCATOR_ENV, HEAP_FLAGS, lowerPriority } from './footprint.ts'
import { type Call, type Launch, OVER_LIMIT, type Reply } from './messages.ts'
import type { Operations, Sandbox } from './sandbox.ts'
import { removeFolder } from './scratch.ts'
import type { Limits } from './settings.ts'
import type { operations } from './statements.ts'

type Basic = typeof operations

const CHILD = new URL('./child.ts', import.meta.url)
const STATEMENTS = new URL('./statements.ts', import.meta.url)
const LAST_WORDS_CHARACTERS = 4000

interface Waiter {
  resolve(output: unknown): void
  reject(error: Error): void
}

export class SandboxProcess implements Sandbox {
  readonly folder: string
  readonly limits: Limits
  /** Resolves once the process has ended and its folder is gone. */
  readonly gone: Promise<void>
  readonly #child: ChildProcess
  readonly #waiters: Waiter[] = []
  #lastWords = ''
  #ending: Error | undefined

  constructor(folder: string, limits: Limits, isBackground: boolean) {
    this.folder = folder
    this.limits = limits
    const launch: Launch = { folder, limits, parentPid: process.pid }
    this.#child = fork(builtUrl(CHILD), [JSON.stringify(launch)], {
      cwd: folder,
      // None of the worker's credentials or Node options, and out of reach of a terminal's Ctrl-C.
      env: { TZ: 'UTC', ...ALLOCATOR_ENV },
      execArgv: HEAP_FLAGS,
      detached: true,
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    })
    if (isBackground && this.#child.pid !== undefined) lowerPriority(this.#child.pid)
    this.#child.on('message', (reply: Reply) => this.#settle(reply))
    this.#child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.#lastWords = (this.#lastWords + text).slice(-LAST_WORDS_CHARACTERS)
    })
    this.gone = new Promise<string>((resolve) => {
      this.#child.on('error', (error) => resolve(error.message))
      this.#child.on('close', (status, signal) => resolve(signal ?? `exit status ${status}`))
    }).then((how) => {
      this.#end(this.#causeOfDeath(how))
      // What cannot be removed now is left to a later worker's sweep.
      return removeFolder(folder).catch(() => undefined)
    })
  }

  get isAlive(): boolean {
    return this.#ending === undefined
  }

  run(sql: string): Promise<void> {
    return this.call<Basic, 'run'>(STATEMENTS, 'run', sql)
  }

  rows<Row>(sql: string): Promise<Row[]> {
    return this.call<Basic, 'rows'>(STATEMENTS, 'rows', sql) as Promise<Row[]>
  }

  describe(sql: string): Promise<SqlColumn[]> {
    return this.call<Basic, 'describe'>(STATEMENTS, 'describe', sql)
  }

  call<O extends Operations, K extends keyof O & string>(
    module: URL,
    operation: K,
    input: Parameters<O[K]>[0],
  ): Promise<Awaited<ReturnType<O[K]>>> {
    return new Promise((resolve, reject) => {
      if (this.#ending) return reject(this.#ending)
      const call: Call = { module: builtUrl(module).href, operation, input }
      // A send fails only when the process has died, and `gone` then says why.
      this.#child.send(call, () => undefined)
      this.#waiters.push({ resolve, reject })
    })
  }

  /** Calls under way, and later ones, fail with `reason`. */
  close(
    reason: Error = new IcebridgeError('unavailable', 'The query was stopped.'),
  ): Promise<void> {
    this.#end(reason)
    this.#child.kill('SIGKILL')
    return this.gone
  }

  #settle(reply: Reply): void {
    const waiter = this.#waiters.shift()
    if ('output' in reply) {
      waiter?.resolve(reply.output)
      return
    }
    const message = reply.failure.message.replaceAll(`${this.folder}/`, '')
    waiter?.reject(fromFailure({ ...reply.failure, message }, this.limits))
  }

  #end(reason: Error): void {
    this.#ending ??= reason
    for (const waiter of this.#waiters.splice(0)) waiter.reject(this.#ending)
  }

  #causeOfDeath(how: string): Error {
    const said = (words: string): boolean => this.#lastWords.includes(words)
    if (said(`${OVER_LIMIT}scratch`)) return new LimitError('scratch', this.limits)
    if (said(`${OVER_LIMIT}memory`) || said('heap out of memory')) {
      return new LimitError('memory', this.limits)
    }
    const reason = /^\w*Error\b.*/m.exec(this.#lastWords)?.[0] ?? how
    return new IcebridgeError('unavailable', `The query's process ended (${reason}). Try again.`)
  }
}
