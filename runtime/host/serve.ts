// Runs a worker as the whole of this process, until a signal or a failure ends it.
import { once } from 'node:events'
import type { Logger } from 'pino'
import { IcebridgeError } from '../../schemas/errors.ts'
import { GivenSettings, type SettingSources } from '../config/sources.ts'
import { catchStrayErrors } from '../hosted/strays.ts'
import { createLog } from '../log.ts'
import { parseSettings } from '../settings.ts'
import { VERSION } from '../version.ts'
import { discoverPlugins } from './discovery.ts'
import { tuneHeap } from './heap.ts'
import { RUNTIME_SETTINGS, workerSettings } from './settings.ts'
import { Worker } from './worker.ts'

/** Within the 30 seconds that Kubernetes waits before it kills a process. */
const DRAIN_TIMEOUT_MS = 25_000
const STOP_SIGNALS = ['SIGTERM', 'SIGINT'] as const

export async function serve(sources: SettingSources): Promise<void> {
  tuneHeap()
  const given = new GivenSettings(sources)
  const config = parseSettings(RUNTIME_SETTINGS, given.texts(Object.keys(RUNTIME_SETTINGS)))
  const log = createLog(config['log.level'])
  const pluginPath = config['plugin.path'] ?? []
  if (pluginPath.length > 0) catchStrayErrors(log)
  const plugins = await discoverPlugins(pluginPath)
  const parts = plugins.flatMap((plugin) => plugin.parts)
  const keys = Object.keys(workerSettings(parts))
  given.refuseUnknownKeys(keys)

  for (const warning of given.unknownVariables(keys)) log.warn(warning)

  const stopping = new AbortController()
  // The listeners stay, since `npm start` and a terminal may each deliver the same signal.
  for (const signal of STOP_SIGNALS) process.on(signal, () => stopping.abort())
  const signalled = once(stopping.signal, 'abort')
  while (!stopping.signal.aborted) {
    const worker = new Worker(parts, given.texts(keys), log)
    try {
      await Promise.race([run(worker, log), worker.outdated, signalled])
      log.info(stopping.signal.aborted ? 'Stopping' : 'Restarting the plugins')
    } finally {
      await drain(worker, log)
    }
  }
}

/** Only a failure ends it. */
async function run(worker: Worker, log: Logger): Promise<void> {
  const failed = worker.failure.then((error) => {
    log.error({ err: error }, 'A plugin failed')
    throw error
  })
  const started = worker.start().then((url) => log.info(`Icebridge ${VERSION} is ready at ${url}`))
  await Promise.all([started, failed])
}

async function drain(worker: Worker, log: Logger): Promise<void> {
  let timer: NodeJS.Timeout | undefined
  const timedOut = new Promise((_, reject) => {
    const message = `The worker did not drain in ${DRAIN_TIMEOUT_MS} ms. Its work resumes at the next start.`
    timer = setTimeout(reject, DRAIN_TIMEOUT_MS, new IcebridgeError('unavailable', message))
  })
  await Promise.race([worker.stop(), timedOut]).finally(() => clearTimeout(timer))
  log.flush()
}
