// Builds the Go drivers: one module in test/drivers/go, with a folder for each program.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { cached } from '../../plugins/demo/cache.ts'
import { run } from '../../plugins/demo/programs.ts'

const MODULE = fileURLToPath(new URL('../drivers/go', import.meta.url))

export function goProblem(): string | undefined {
  // This fails too if Go is older than the module asks, and may not fetch a newer one.
  if (spawnSync('go', ['list', '-m'], { cwd: MODULE }).status === 0) return undefined
  return 'Go 1.26 or later is missing: sudo apt-get install golang-go, or brew install go'
}

/** Returns the path of the program whose source is in that folder of the module. */
export async function buildGo(program: string): Promise<string> {
  const hash = createHash('sha256')
  const paths = await readdir(MODULE, { recursive: true })
  for (const path of paths.filter((each) => /\.(go|mod|sum)$/.test(each)).sort()) {
    hash.update(await readFile(join(MODULE, path)))
  }
  const folder = await cached(`${program}-${hash.digest('hex').slice(0, 12)}`, async (staging) => {
    const output = join(staging, program)
    await run('go', ['build', '-buildvcs=false', '-o', output, `./${program}`], { cwd: MODULE })
  })
  return join(folder, program)
}
