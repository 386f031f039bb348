// Finds and loads plugins: the built-in ones, and a user's from `plugin.path`.
import { existsSync, readdirSync } from 'node:fs'
import { createRequire, register } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { IcebridgeError } from '../../schemas/errors.ts'
import { builtUrl, CODE_ROOT, importOwn, MODULE_EXTENSION } from '../built.ts'
import { hostedConnector, isDefinition } from '../hosted/connector.ts'
import { moduleOwner, runOwned, toError } from '../hosted/strays.ts'
import { unlessAborted } from '../waiting.ts'
import type { AnySettings, Part } from './parts.ts'
import { modulesOf } from './plugin-path.ts'

export const BUILT_IN_FOLDER = fileURLToPath(new URL('plugins', CODE_ROOT))
const LOAD_TIMEOUT_MS = 60_000

export interface Plugin {
  readonly parts: readonly Part[]
  readonly topicSettings: AnySettings
}

type Exports = { readonly default?: unknown; readonly topicSettings?: AnySettings }

/** The module `name` of each plugin inside the folder. */
export function modulesIn(folder: string, name: 'plugin' | 'commands'): string[] {
  return readdirSync(folder)
    .sort()
    .map((child) => join(folder, child, name + MODULE_EXTENSION))
    .filter((path) => existsSync(path))
}

function partsOf(exported: unknown): Part[] {
  // CommonJS that was compiled from `export default` wraps it once more.
  const unwrapped = (exported as Exports | undefined)?.default ?? exported
  return [unwrapped].flat().map((each) => {
    if (isDefinition(each)) return hostedConnector(each)
    const part = each as Part | undefined
    if (part?.kind === 'provider' || part?.kind === 'connector') return part
    throw new Error('its default export must be a source(…), a sink(…) or a list of them')
  })
}

function importBuiltIn(path: string): Promise<Exports> {
  return importOwn(pathToFileURL(path))
}

async function importUsersModule(path: string): Promise<Exports> {
  const timeout = new AbortController()
  const timer = setTimeout(() => timeout.abort(), LOAD_TIMEOUT_MS)
  const importing = runOwned(moduleOwner(path), () => import(pathToFileURL(path).href))
  return unlessAborted(importing, timeout.signal, 'its top-level code').finally(() =>
    clearTimeout(timer),
  )
}

async function loadPlugin(path: string, load: typeof importBuiltIn): Promise<Plugin> {
  try {
    const exported = await load(path)
    return { parts: partsOf(exported.default), topicSettings: exported.topicSettings ?? {} }
  } catch (cause) {
    const reason = toError(cause).message.split('\n')[0]?.replace(/\.$/, '')
    const message = `Cannot load the plugin ${path}: ${reason}. Mend it, or take it off plugin.path.`
    throw new IcebridgeError('invalid', message, { cause })
  }
}

function hasOwnCopy(path: string): boolean {
  try {
    return Boolean(createRequire(path).resolve('icebridge'))
  } catch {
    return false
  }
}

export async function discoverPlugins(pluginPath: readonly string[]): Promise<Plugin[]> {
  const users = [...new Set(pluginPath.flatMap(modulesOf))]
  const builtIn = await Promise.all(
    modulesIn(BUILT_IN_FOLDER, 'plugin').map((path) => loadPlugin(path, importBuiltIn)),
  )
  // A hook costs a thread, and slows every import after it.
  if (!users.every(hasOwnCopy)) {
    register(builtUrl(new URL(`runtime/hosted/resolve-hook${MODULE_EXTENSION}`, CODE_ROOT)))
  }
  const loading = users.map((path) => loadPlugin(path, importUsersModule))
  return [...builtIn, ...(await Promise.all(loading))]
}
