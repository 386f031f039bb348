// A real SQL engine without a worker. It runs the built code, and stops when the test file ends.
import { pino } from 'pino'
import { ENGINE_SETTINGS, openEngine } from '../../plugins/sql/engine/engine.ts'
import type { Engine, Sandbox } from '../../plugins/sql/engine/sandbox.ts'
import { openScope } from '../../runtime/scope.ts'
import { parseSettings, type SettingTexts } from '../../runtime/settings.ts'
import { atEnd, scratchFolder } from './cleanup.ts'

export async function startEngine(settings: SettingTexts = {}, dataDir?: string): Promise<Engine> {
  const folder = dataDir ?? (await scratchFolder('sql'))
  const scope = openScope(pino({ level: 'silent' }), () => undefined)
  atEnd(() => scope.stop())
  return openEngine(scope, parseSettings(ENGINE_SETTINGS, settings), folder)
}

export async function startSandbox(settings: SettingTexts = {}): Promise<Sandbox> {
  const engine = await startEngine(settings)
  return engine.forTask(new AbortController().signal)
}
