import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { formatBytes, table } from '../../../runtime/cli/terminal.ts'
import { scratchFolder } from '../../support/cleanup.ts'
import { eventually } from '../../support/eventually.ts'
import { icebridge, startWorker } from '../../support/worker.ts'

const USER_PLUGIN = `
  const shared = { config: {}, needs: {} }
  export default [
    { ...shared, kind: 'connector', name: 'hello', type: 'source',
      async *plan() { yield [null] },
      async run({ log, defer }) {
        log.info('hello runs')
        defer(() => log.info('hello drained'))
      } },
    { ...shared, kind: 'provider', name: 'hello', provides: {},
      needs: { connectors: { name: 'connectors' } },
      start: ({ services }) => services.connectors.ensure('hello', { 'connector.class': 'hello' }) },
  ]`

test("runs a user's plugin, takes over after kill -9, and drains on SIGTERM", async () => {
  const folder = await scratchFolder()
  await writeFile(join(folder, 'plugin.mjs'), USER_PLUGIN)
  const worker = await startWorker({ 'plugin.path': folder, 'lease.ms': 3_600_000 })
  const taskRuns = (): Promise<void> =>
    eventually(async () => {
      const status = await worker.get('/connectors/hello/status')
      expect(status).toMatchObject({ tasks: [{ state: 'RUNNING' }] })
    })
  await taskRuns()

  const rival = await icebridge(['start', '--set', `data.dir=${worker.dataDir}`])
  expect(rival).toMatchObject({ status: 1, stderr: expect.stringMatching(/Another worker/) })

  await worker.kill()
  await worker.restart()
  await eventually(() => worker.program.log.includes('hello runs'))
  await taskRuns()
  expect(await worker.stop()).toBe(0)
  expect(worker.program.log).toMatch(/hello drained/)
})

test.each([
  [['start', '--set', 'rest.prot=1'], /nearest is rest\.port/],
  [['start', '--set', 'rest.port=many'], /rest\.port must be a whole number/],
  [['start', '--set', 'rest.port'], /KEY=VALUE/],
  [['start', '--config', 'absent.properties'], /Cannot read absent\.properties/],
  [['start', '--set', 'plugin.path=./absent'], /plugin\.path names/],
])('%j is wrong usage, told in one line', async (args, message) => {
  const { status, stderr } = await icebridge(args)
  expect(status).toBe(2)
  expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(message)])
})

test('formats tables and sizes', () => {
  const rows = [
    ['NAME', 'LAG'],
    ['orders', 1n],
    ['a', undefined],
  ]
  expect(table(rows)).toBe('NAME    LAG\norders  1\na')
  expect([0, 1023, 1536, 2n ** 20n - 1n].map(formatBytes).join()).toBe('0 B,1023 B,1.5 KiB,1.0 MiB')
})
