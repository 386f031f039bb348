// What ends a statement that asks too much, and that nothing of it is left behind.
import { existsSync } from 'node:fs'
import { mkdir, readdir, readFile, utimes } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { collectRows } from '../../plugins/sql/engine/collect.ts'
import type { Engine } from '../../plugins/sql/engine/sandbox.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { startEngine } from '../support/sandbox.ts'
import { sqlClient } from '../support/sql.ts'
import { startWorker } from '../support/worker.ts'

const ENDLESS = 'SELECT max(hash(range)) FROM range(1000000000000)'
const SMALL_MEMORY = { 'sql.memory.bytes': String(64 * 2 ** 20) }
const BIG_TABLE = 'CREATE TABLE t AS SELECT md5(range::VARCHAR) AS v FROM range(3000000)'

function ask(
  engine: Engine,
  query: string,
  signal = new AbortController().signal,
): Promise<string> {
  return engine.forStatement(
    signal,
    async (sandbox) => (await collectRows(sandbox, query)).rowsJson,
  )
}

test('time', async () => {
  const engine = await startEngine({ 'sql.statement.timeout.ms': '1500' })
  await expect(ask(engine, ENDLESS)).rejects.toThrow('sql.statement.timeout.ms')
})

test.each([
  `SELECT length(repeat('x', 2000000000))`,
  'SELECT len(list(range)) FROM range(1000000000)',
])('memory: %s', async (query) => {
  const engine = await startEngine(SMALL_MEMORY)
  await expect(ask(engine, query)).rejects.toThrow('sql.memory.bytes')
  expect(await ask(engine, 'SELECT 1 AS n')).toBe('[{"n":1}]')
})

test('what memory cannot hold spills, up to the limit on disk', async () => {
  await expect(ask(await startEngine(SMALL_MEMORY), BIG_TABLE)).resolves.toContain('3000000')
  const cramped = await startEngine({ ...SMALL_MEMORY, 'sql.scratch.bytes': String(2 ** 20) })
  await expect(ask(cramped, BIG_TABLE)).rejects.toThrow('sql.scratch.bytes')
})

test('statements wait for their turn, in a bounded queue', async () => {
  const engine = await startEngine({ 'sql.statements.max': '1', 'sql.statements.queued.max': '1' })
  const cancel = new AbortController()
  const first = ask(engine, ENDLESS, cancel.signal)
  const second = ask(engine, 'SELECT 2 AS n')
  await expect(ask(engine, 'SELECT 3')).rejects.toThrow('sql.statements.queued.max')
  cancel.abort()
  await expect(first).rejects.toThrow('cancelled')
  expect(await second).toBe('[{"n":2}]')
})

test('only abandoned folders are swept', async () => {
  const dataDir = await scratchFolder()
  const root = join(dataDir, 'sql-scratch')
  for (const name of ['old', 'used']) await mkdir(join(root, name), { recursive: true })
  await utimes(join(root, 'old'), 0, 0)
  await startEngine({}, dataDir)
  await eventually(async () => expect(await readdir(root)).toEqual(['used']))
})

test.runIf(process.platform === 'linux')(
  "a query has none of its worker's environment, and dies with it",
  async () => {
    const worker = await startWorker({}, { AWS_SECRET_ACCESS_KEY: 'made-up' })
    const asking = sqlClient(worker)
      .post(ENDLESS)
      .catch(() => 'hung up')
    const { pid } = worker.program.child
    const child = await eventually(
      async () => (await readFile(`/proc/${pid}/task/${pid}/children`, 'utf8')).trim() || false,
    )
    const stat = async (): Promise<string[]> =>
      (await readFile(`/proc/${child}/stat`, 'utf8').catch(() => '')).split(' ')
    const [STATE, USER_TICKS] = [2, 13]
    await eventually(async () => Number((await stat())[USER_TICKS]) > 150)
    expect(await readFile(`/proc/${child}/environ`, 'utf8')).not.toContain('made-up')
    const root = join(worker.dataDir, 'sql-scratch')
    const [folder = ''] = await readdir(root)

    process.kill(Number(pid), 'SIGKILL')
    expect(await asking).toBe('hung up')
    await eventually(async () => ((await stat())[STATE] ?? 'Z') === 'Z')
    expect(existsSync(join(root, folder))).toBe(false)
  },
)
