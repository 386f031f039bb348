// Hands out sandboxes: one for the life of each continuous query, and a fresh one for each statement.
import { randomBytes } from 'node:crypto'
import { resolve } from 'node:path'
import type { Scope } from '../../../runtime/plugin.ts'
import { repeat } from '../../../runtime/waiting.ts'
import { IcebridgeError, messageOf } from '../../../schemas/errors.ts'
import { SandboxProcess } from './process.ts'
import type { Engine, Sandbox } from './sandbox.ts'
import { ABANDONED_AFTER_MS, createFolder, sweepFolders } from './scratch.ts'
import { type EngineConfig, limitsOf } from './settings.ts'
import { Turns } from './turns.ts'

export { ENGINE_SETTINGS, type EngineConfig } from './settings.ts'

/** Someone at a prompt soon types another statement, and need not wait for DuckDB to load. */
const SPARE_LIFE_MS = 20_000

export function openEngine(scope: Scope, config: EngineConfig, dataDir: string): Engine {
  const root = resolve(dataDir, 'sql-scratch')
  const owner = randomBytes(6).toString('hex')
  const turns = new Turns(config['sql.statements.max'], config['sql.statements.queued.max'])
  const open = new Set<SandboxProcess>()
  let spare: { starting: Promise<SandboxProcess | undefined>; expiry: NodeJS.Timeout } | undefined

  /** Someone waits for a statement, so only a continuous query gives way on a busy machine. */
  async function start(isBackground = false): Promise<SandboxProcess> {
    const folder = await createFolder(root, owner).catch((cause) => {
      const message = `Cannot use ${root} (${messageOf(cause)}). Set data.dir to a writable folder.`
      throw new IcebridgeError('unavailable', message, { cause })
    })
    const sandbox = new SandboxProcess(folder, limitsOf(config), isBackground)
    open.add(sandbox)
    void sandbox.gone.then(() => open.delete(sandbox))
    if (scope.signal.aborted) await sandbox.close()
    return sandbox
  }

  async function takeSpare(): Promise<SandboxProcess | undefined> {
    const taken = spare
    spare = undefined
    clearTimeout(taken?.expiry)
    return taken?.starting
  }

  async function dropSpare(): Promise<void> {
    await (await takeSpare())?.close()
  }

  function keepSpare(): void {
    if (spare || scope.signal.aborted) return
    const expiry = setTimeout(dropSpare, SPARE_LIFE_MS).unref()
    spare = { starting: start().catch(() => undefined), expiry }
  }

  async function acquire(signal: AbortSignal, isBackground = false): Promise<SandboxProcess> {
    signal.throwIfAborted()
    const warm = isBackground ? undefined : await takeSpare()
    const sandbox = warm?.isAlive ? warm : await start(isBackground)
    const close = (): void =>
      void sandbox.close(signal.reason instanceof IcebridgeError ? signal.reason : undefined)
    signal.addEventListener('abort', close, { once: true })
    void sandbox.gone.then(() => signal.removeEventListener('abort', close))
    if (signal.aborted) close()
    return sandbox
  }

  async function runTimed<T>(
    stop: AbortController,
    work: (sandbox: Sandbox, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const timeoutMs = config['sql.statement.timeout.ms']
    const message = `The statement ran for longer than sql.statement.timeout.ms allows (${timeoutMs}). Have it read less, or raise that setting.`
    const timer = setTimeout(() => stop.abort(new IcebridgeError('invalid', message)), timeoutMs)
    let sandbox: SandboxProcess | undefined
    try {
      sandbox = await acquire(stop.signal)
      return await work(sandbox, stop.signal)
    } catch (error) {
      throw stop.signal.aborted ? stop.signal.reason : error
    } finally {
      clearTimeout(timer)
      // Whatever the work has left running, such as a download into the folder, ends with it.
      stop.abort()
      await sandbox?.close()
    }
  }

  repeat(scope, "Sweeping SQL's scratch folders", ABANDONED_AFTER_MS, () =>
    sweepFolders(root, owner),
  )
  scope.defer(async () => {
    await Promise.all([dropSpare(), ...[...open].map((sandbox) => sandbox.close())])
  })

  return {
    forTask: (signal) => acquire(signal, true),
    async forStatement(signal, work) {
      const stop = new AbortController()
      const cancel = (): void =>
        stop.abort(new IcebridgeError('unavailable', 'The statement was cancelled.'))
      const causes = [signal, scope.signal]
      for (const cause of causes) cause.addEventListener('abort', cancel)
      if (causes.some((cause) => cause.aborted)) cancel()
      try {
        await turns.take(stop.signal)
        return await runTimed(stop, work).finally(() => {
          turns.release()
          keepSpare()
        })
      } finally {
        for (const cause of causes) cause.removeEventListener('abort', cancel)
      }
    },
  }
}
