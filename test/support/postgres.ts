// A real, throwaway PostgreSQL server for tests.
import { existsSync, readdirSync } from 'node:fs'
import { chown } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import pg from 'pg'
import { LOOPBACK, reservePorts } from '../../plugins/demo/ports.ts'
import { findProgram, Program, type ProgramOptions, run } from '../../plugins/demo/programs.ts'
import { atEnd, scratchFolder } from './cleanup.ts'

const DEBIAN_HOME = '/usr/lib/postgresql'

export interface Postgres {
  readonly port: number
  readonly pid: number | undefined
  /** Makes an empty database and returns its URL. */
  createDatabase(): Promise<string>
  /** Drops every connection and stops, keeping the data. */
  stop(): Promise<void>
  start(): Promise<void>
}

export function findInitdb(): string | undefined {
  const versions = existsSync(DEBIAN_HOME) ? readdirSync(DEBIAN_HOME).sort().reverse() : []
  const folders = versions.map((version) => join(DEBIAN_HOME, version, 'bin'))
  return findProgram('initdb', folders)
}

export function postgresProblem(): string | undefined {
  if (findInitdb() !== undefined) return undefined
  return 'PostgreSQL is not installed: sudo apt-get install postgresql, or brew install postgresql'
}

/** Starts a server, which stops at the latest when the test file ends. */
export async function startPostgres({ fsync = false } = {}): Promise<Postgres> {
  const initdb = findInitdb()
  if (initdb === undefined) throw new Error(postgresProblem())
  const folder = await scratchFolder('postgres')
  const owner = await ownerOf(folder)
  const initArgs = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync']
  await run(initdb, [...initArgs, '--locale=C'], owner)

  const ports = await reservePorts()
  const port = ports.first
  const url = (database: string): string => `postgres://postgres@${LOOPBACK}:${port}/${database}`
  let server: Program | undefined
  let databaseCount = 0

  const postgres: Postgres = {
    port,
    get pid() {
      return server?.child.pid
    },
    async start() {
      const args = ['-D', folder, '-h', LOOPBACK, '-p', String(port), '-k', '', '-N', '200']
      if (!fsync) args.push('-F')
      const started = new Program('PostgreSQL', join(dirname(initdb), 'postgres'), args, owner)
      server = started
      await started.ready(() => started.log.includes('ready to accept connections'))
    },
    async stop() {
      await server?.stop('SIGINT')
    },
    async createDatabase() {
      const name = `test_${++databaseCount}`
      const client = new pg.Client(url('postgres'))
      await client.connect()
      await client.query(`create database ${name}`).finally(() => client.end())
      return url(name)
    },
  }
  atEnd(() => postgres.stop().finally(ports.release))
  await postgres.start()
  return postgres
}

/** PostgreSQL refuses to run as root, so root hands the folder to `nobody`. */
async function ownerOf(folder: string): Promise<ProgramOptions> {
  const options = { cwd: folder, env: { LC_ALL: 'C' } }
  if (process.getuid?.() !== 0) return options
  const uid = Number(await run('id', ['-u', 'nobody']))
  const gid = Number(await run('id', ['-g', 'nobody']))
  await chown(folder, uid, gid)
  return { ...options, uid, gid }
}
