// Finds the built form of a module, since threads and plugin discovery cannot load TypeScript.
import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'

const RUNS_FROM_SOURCE = import.meta.url.endsWith('.ts')
/** The folder that holds `runtime/` and `plugins/`: `dist/`, or the repository under test. */
export const CODE_ROOT = new URL('..', import.meta.url)
export const MODULE_EXTENSION = RUNS_FROM_SOURCE ? '.ts' : '.js'
export const PACKAGE_ROOT = RUNS_FROM_SOURCE ? CODE_ROOT : new URL('..', CODE_ROOT)

export function builtUrl(module: URL): URL {
  if (!module.href.endsWith('.ts')) return module
  const built = module.href.replace(/\.ts$/, '.js')
  if (!RUNS_FROM_SOURCE || !built.startsWith(CODE_ROOT.href)) return new URL(built)
  return new URL(`dist/${built.slice(CODE_ROOT.href.length)}`, CODE_ROOT)
}

/**
 * As `import`, for a module of ours without top-level `await`. Node reads a thousand small modules
 * faster, and in less memory, for `require`.
 */
export async function importOwn<Exports>(module: URL): Promise<Exports> {
  if (RUNS_FROM_SOURCE || !process.features.require_module) return import(module.href)
  return createRequire(import.meta.url)(fileURLToPath(builtUrl(module)))
}
