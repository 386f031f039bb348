// Runs a recovery as the whole of this process: a worker's providers, with no task and no port.
import { printJson } from '../../runtime/cli/remote.ts'
import { GivenSettings } from '../../runtime/config/sources.ts'
import { discoverPlugins } from '../../runtime/host/discovery.ts'
import { RUNTIME_SETTINGS, workerSettings } from '../../runtime/host/settings.ts'
import { Worker } from '../../runtime/host/worker.ts'
import { createLog } from '../../runtime/log.ts'
import { parseSettings, type SettingTexts } from '../../runtime/settings.ts'
import { Recover, recoverer } from './recover.ts'
import { describeEnd, describeTopic, isWhole } from './report.ts'

/**
 * With this role alone nothing listens or takes jobs, and no task starts without a scheduler.
 * Nor may anything read or judge a log that is only half restored.
 */
const QUIET = { roles: 'tasks', 'monitor.interval.ms': '0', 'verify.interval.ms': '-1' }

export interface RecoverOptions {
  readonly config?: string
  readonly set?: SettingTexts
  readonly json?: boolean
}

export async function runRecover({ config, set, json }: RecoverOptions): Promise<void> {
  const given = new GivenSettings({ file: config, env: process.env, overrides: set ?? {} })
  const own = parseSettings(RUNTIME_SETTINGS, given.texts(Object.keys(RUNTIME_SETTINGS)))
  const all = await discoverPlugins(own['plugin.path'] ?? [])
  const keys = Object.keys(workerSettings(all.flatMap(({ parts }) => parts)))
  given.refuseUnknownKeys(keys)
  // A user's provider might write at its start, so only the built-in ones run.
  const builtIn = (await discoverPlugins([])).flatMap(({ parts }) => parts)
  const parts = [...builtIn.filter(({ name }) => name !== recoverer.name), recoverer]
  const worker = new Worker(parts, { ...given.texts(keys), ...QUIET }, createLog('silent'))
  const print = (text: string): void => void process.stdout.write(`${text}\n`)
  try {
    await worker.startProviders()
    const report = await worker.service(Recover)((topic) => json || print(describeTopic(topic)))
    if (json) printJson(report)
    else print(describeEnd(report))
    if (!isWhole(report)) process.exitCode = 1
  } finally {
    await worker.stop()
  }
}
