// Enforces the import rules: plugins -> runtime -> schemas, and plugins meet only at service.ts.
import { readdirSync, readFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { join, posix } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, test } from 'vitest'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** A layer may import itself and those before it. */
const LAYERS = ['schemas', 'runtime', 'plugins']
const PURE_BUILTINS = /^node:(assert|buffer|crypto|module|stream|util|zlib)\b/
const IO_PACKAGES = /^(@aws-sdk\/.*|bullmq|fastify|kafkajs|kysely|libsql|pg|pino)$/
/** The dashboard's libraries reach users inside its bundle. */
const PAGE = 'plugins/monitor/page/'
const BUNDLED_PACKAGES = ['lossless-json', 'preact', 'uplot']
const IMPORT = /(?:^(?:import|export|\}) (?:[^'\n]* )?from |^import |\bimport\()'([^']+)'/gm

const dependencies = Object.keys(JSON.parse(read('package.json')).dependencies)

interface Import {
  readonly file: string
  /** A path from the root, or the name of a package or a built-in module. */
  readonly target: string
  readonly isLocal: boolean
}

function read(file: string): string {
  return readFileSync(join(ROOT, file), 'utf8')
}

function importsOf(file: string, source: string): Import[] {
  return [...source.matchAll(IMPORT)].map(([, name = '']) => {
    const isLocal = name.startsWith('.')
    return { file, isLocal, target: isLocal ? posix.join(posix.dirname(file), name) : name }
  })
}

function layerOf(path: string): number {
  return LAYERS.indexOf(path.split('/')[0] ?? '')
}

function pluginOf(path: string): string | undefined {
  return /^plugins\/([^/]+)\//.exec(path)?.[1]
}

function brokenRule({ file, target, isLocal }: Import): string | undefined {
  if (!isLocal) return brokenPackageRule(file, target)
  if (target === 'package.json') return undefined
  if (layerOf(target) < 0 || layerOf(target) > layerOf(file)) return 'imports run one way'
  const plugin = pluginOf(target)
  const isForeign = plugin !== undefined && plugin !== pluginOf(file)
  if (isForeign && target !== `plugins/${plugin}/service.ts`) return 'only service.ts is public'
  return undefined
}

function brokenPackageRule(file: string, target: string): string | undefined {
  const name = /^(@[^/]+\/)?[^/]+/.exec(target)?.[0] ?? target
  if (file.startsWith(PAGE)) return BUNDLED_PACKAGES.includes(name) ? undefined : 'not for browsers'
  const doesIo = isBuiltin(target) ? !PURE_BUILTINS.test(target) : IO_PACKAGES.test(name)
  if (doesIo && file.startsWith('schemas/')) return 'schemas do no I/O'
  if (!isBuiltin(target) && !dependencies.includes(name)) return 'users will not have this package'
  return undefined
}

function findPluginCycle(imports: readonly Import[]): string[] | undefined {
  const needs = new Map<string, Set<string>>()
  for (const { file, target } of imports) {
    const [from, to] = [pluginOf(file), pluginOf(target)]
    if (from && to && from !== to) needs.set(from, (needs.get(from) ?? new Set<string>()).add(to))
  }
  const cleared = new Set<string>()
  const search = (plugins: Iterable<string>, path: string[]): string[] | undefined => {
    for (const plugin of plugins) {
      if (path.includes(plugin)) return [...path.slice(path.indexOf(plugin)), plugin]
      if (cleared.has(plugin)) continue
      const cycle = search(needs.get(plugin) ?? [], [...path, plugin])
      if (cycle !== undefined) return cycle
      cleared.add(plugin)
    }
    return undefined
  }
  return search(needs.keys(), [])
}

describe('the source', () => {
  const imports = LAYERS.flatMap((layer) =>
    readdirSync(join(ROOT, layer), { recursive: true, encoding: 'utf8' })
      .filter((path) => /\.tsx?$/.test(path))
      .flatMap((path) => importsOf(`${layer}/${path}`, read(`${layer}/${path}`))),
  )

  test('keeps the import rules', () => {
    const breaches = imports
      .filter(brokenRule)
      .map((each) => `${each.file} imports ${each.target}, but ${brokenRule(each)}`)
    expect(imports.length).toBeGreaterThan(100)
    expect(breaches).toEqual([])
  })

  test('has no cycle of plugins', () => {
    expect(findPluginCycle(imports)).toBeUndefined()
  })
})

describe('the rules', () => {
  test.each([
    ['runtime/a.ts', "import { b } from '../plugins/b/service.ts'", 'imports run one way'],
    ['schemas/a.ts', "import type { B } from '../runtime/b.ts'", 'imports run one way'],
    ['plugins/a/a.ts', "import '../../test/support/b.ts'", 'imports run one way'],
    ['plugins/a/a.ts', "import {\n  b,\n} from '../b/store.ts'", 'only service.ts is public'],
    ['plugins/a/a.ts', "export * from '../b/deep/service.ts'", 'only service.ts is public'],
    ['plugins/a/a.ts', "const b = await import('../b/plugin.ts')", 'only service.ts is public'],
    ['schemas/a.ts', "import { open } from 'node:fs/promises'", 'schemas do no I/O'],
    [`${PAGE}a.tsx`, "import { open } from 'node:fs/promises'", 'not for browsers'],
    ['runtime/a.ts', "import { test } from 'vitest'", 'users will not have this package'],
  ])('catch %s: %j', (file, source, rule) => {
    expect(importsOf(file, source).map(brokenRule)).toEqual([rule])
  })

  test('catch a cycle through three plugins', () => {
    const imports = ['ab', 'bc', 'cd', 'db'].flatMap(([from, to]) =>
      importsOf(`plugins/${from}/plugin.ts`, `import '../${to}/service.ts'`),
    )
    expect(findPluginCycle(imports)).toEqual(['b', 'c', 'd', 'b'])
  })
})
