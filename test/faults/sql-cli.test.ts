// `icebridge sql` against a worker: with -e, -f, a pipe, and at a real terminal.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFile, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { atEnd, scratchFolder } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { MAIN, startWorker, type Worker } from '../support/worker.ts'

const [CTRL_C, CTRL_D, UP] = ['\x03', '\x04', '\x1b[A']

let worker: Worker

beforeAll(async () => {
  worker = await startWorker({
    'sql.result.rows.max': '3',
    'sql.statements.max': '1',
    'sql.statement.timeout.ms': '600000',
  })
})

test('a table is aligned, and cannot command the terminal', async () => {
  const rows = `VALUES ('東京', 1.50), ('a' || chr(27) || chr(10), 100), (NULL, NULL)`
  const { stdout } = await worker.cli('sql', '-e', `SELECT * FROM (${rows}) t(town, total)`)
  expect(stdout.split('\n')).toEqual([
    'town        total',
    '---------  ------',
    '東京         1.50',
    'a\\u001b\\n  100.00',
    'NULL         NULL',
    '(3 rows)',
    '',
  ])
})

test('JSON has every digit, and fails when it is cut off', async () => {
  const exact = await worker.cli('sql', '--json', '-e', 'SELECT 9007199254740993.10 AS n')
  expect(exact.stdout.replace(/\s/g, '')).toBe('[{"n":9007199254740993.10}]')
  const cut = await worker.cli('sql', '--json', '-e', 'SELECT * FROM range(9)')
  expect(JSON.parse(cut.stdout)).toHaveLength(3)
  expect(cut).toMatchObject({ status: 1, stderr: expect.stringContaining('INCOMPLETE') })
})

test('a mistake is pointed at, after the results before it', async () => {
  const script = `SELECT 1 AS n;\nSELECT '東', rang FROM range(3)`
  const { status, stdout, stderr } = await worker.cli('sql', '-e', script)
  expect([status, stdout]).toEqual([1, 'n\n-\n1\n(1 row)\n'])
  expect(stderr.split('\n').slice(0, 4)).toEqual([
    expect.stringMatching(/^error: line 2, column 13: .*rang/),
    `  2 | SELECT '東', rang FROM range(3)`,
    '    |              ^',
    expect.stringMatching(/^hint: .*range/),
  ])
})

const SAVED = `\uFEFF-- note\r\nselect 'é\r\n' AS v ;  \r\n`
test.each([
  ['UTF-8', Buffer.from(SAVED)],
  ['UTF-16LE', Buffer.from(SAVED, 'utf16le')],
  ['UTF-16BE', Buffer.from(SAVED, 'utf16le').swap16()],
  ['Latin-1', Buffer.from(SAVED.slice(1), 'latin1')],
])('a file or a pipe in %s, with CRLF', async (_, input) => {
  const file = join(await scratchFolder(), 'query.sql')
  await writeFile(file, input)
  expect(JSON.parse((await worker.cli('sql', '--json', '-f', file)).stdout)).toEqual([{ v: 'é\n' }])
  const piped = execFileSync(process.execPath, [MAIN, 'sql', '--json', '--url', worker.url], {
    input,
  })
  expect(JSON.parse(String(piped))).toEqual([{ v: 'é\n' }])
})

function openTerminal(state: string) {
  const child = spawn('script', ['-qec', 'exec "$NODE" "$MAIN" sql', '/dev/null'], {
    env: {
      PATH: process.env.PATH,
      TERM: 'xterm',
      NODE: process.execPath,
      MAIN,
      ICEBRIDGE_URL: worker.url,
      XDG_STATE_HOME: state,
    },
  })
  atEnd(() => child.kill())
  let screen = ''
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    screen += text
  })
  return {
    exited: once(child, 'exit'),
    async type(keys: string, expected: RegExp): Promise<void> {
      screen = ''
      child.stdin.write(keys)
      await eventually(() => expect(screen).toMatch(expected), { timeoutMs: 30_000 })
    },
  }
}

test.runIf(process.platform === 'linux')('the prompt', async () => {
  const state = await scratchFolder()
  const first = openTerminal(state)
  await first.type('', /sql> /)
  await first.type('help\r', /SHOW TOPICS.*sql> /s)
  await first.type('SELECT oops\r', /\.\.\.> /)
  await first.type(CTRL_C, /\^C.*sql> /s)
  await first.type('SELECT max(hash(range)) FROM range(1000000000000);\rSELECT 0;\r', /SELECT 0;/)
  await first.type(CTRL_C, /Cancelled\..*sql> /s)
  // One statement runs at a time, so this shows that the worker has ended the other.
  await first.type('SELECT 40 -- and;\r  + 2 AS n;\r', /42\r\n\(1 row\).*sql> /s)
  await first.type(UP, /SELECT 40 \+ 2 AS n;/)
  await first.type(CTRL_C, /\^C.*sql> /s)
  await first.type(CTRL_D, /\n/)
  expect(await first.exited).toEqual([0, null])

  const file = join(state, 'icebridge/sql-history')
  expect((await stat(file)).mode & 0o777).toBe(0o600)
  expect(await readFile(file, 'utf8')).not.toMatch(/oops|SELECT 0/)
  const second = openTerminal(state)
  await second.type('', /sql> /)
  await second.type(`${UP}\r`, /42\r\n\(1 row\).*sql> /s)
  await second.type('exit\r', /exit/)
  expect(await second.exited).toEqual([0, null])
})
