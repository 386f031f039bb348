// The ways in which a stranger gets Icebridge, each starting from what is committed.
import { access, writeFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { isHealthy } from '../../plugins/demo/local-worker.ts'
import { LOOPBACK, reservePorts } from '../../plugins/demo/ports.ts'
import { Program, run } from '../../plugins/demo/programs.ts'
import { atEnd, scratchFolder } from '../support/cleanup.ts'
import { expectFlawlessDemo } from '../support/demo.ts'
import { lacks } from '../support/needs.ts'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/** Without what `npm run` and Vitest have added, which would lend the copies our own tools. */
const env = {
  NODE_ENV: undefined,
  npm_config_local_prefix: undefined,
  NO_COLOR: '1',
  PATH: process.env.PATH?.split(delimiter)
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
}

function npm(cwd: string, ...args: string[]): Promise<string> {
  return run('npm', args, { cwd, env })
}

async function freshClone(): Promise<string> {
  const folder = join(await scratchFolder('clone'), 'a folder with spaces')
  await run('git', ['clone', '--quiet', ROOT, folder])
  return folder
}

async function installAndRunDemo(source: string): Promise<string> {
  const project = await scratchFolder('project')
  await writeFile(join(project, 'package.json'), '{ "private": true }')
  await npm(project, 'install', '--no-audit', '--no-fund', source)
  await access(join(project, 'node_modules/icebridge/dist/plugins/monitor/ui/static/main.js'))
  return npm(project, 'exec', '--no', '--', 'icebridge', 'demo')
}

describe('as the first command in a fresh clone', () => {
  test.skipIf(lacks('kafka'))('npm run demo, which changes no tracked file', async () => {
    const clone = await freshClone()
    expectFlawlessDemo(await npm(clone, 'run', 'demo'))
    expect(await run('git', ['status', '--porcelain'], { cwd: clone })).toBe('')
  })

  test('npm test, narrowed to one file', async () => {
    const output = await npm(await freshClone(), 'test', '--', 'test/unit/checker.test.ts')
    expect(output).toMatch(/Test Files +1 passed/)
  })

  test('npm start, which SIGTERM stops', async () => {
    const { first } = await reservePorts()
    const args = [
      'start',
      '--',
      '--set',
      `rest.port=${first}`,
      '--set',
      `gateway.port=${first + 1}`,
    ]
    const worker = new Program('npm start', 'npm', args, { cwd: await freshClone(), env })
    atEnd(() => worker.stop())
    await worker.ready(() => isHealthy(`http://${LOOPBACK}:${first}/health`))
    expect((await fetch(`http://${LOOPBACK}:${first}/ui`)).status).toBe(200)
    expect(await worker.stop()).toBe(0)
  })
})

describe.skipIf(lacks('kafka'))('icebridge demo, installed elsewhere', () => {
  test('from npm pack', async () => {
    const clone = await freshClone()
    const tarball = (await npm(clone, 'pack', '--silent')).trim().split('\n').at(-1)
    expectFlawlessDemo(await installAndRunDemo(join(clone, String(tarball))))
  })

  test('from a git URL', async () => {
    expectFlawlessDemo(await installAndRunDemo(`git+${pathToFileURL(ROOT)}`))
  })
})
