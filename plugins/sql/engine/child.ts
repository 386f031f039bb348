// The main module of a sandbox's process: opens a locked DuckDB, and answers the worker's calls.
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { DuckDBInstance } from '@duckdb/node-api'
import { builtUrl } from '../../../runtime/built.ts'
import { MACROS } from '../../../schemas/sql/macros.ts'
import { quoteText } from '../../../schemas/sql/quoting.ts'
import { toFailure } from './errors.ts'
import type { Call, Launch, Reply } from './messages.ts'
import type { Inside, Operations } from './sandbox.ts'

async function openDuckDb({ folder, limits }: Launch): Promise<Inside> {
  const instance = await DuckDBInstance.create(':memory:', {
    threads: '1',
    memory_limit: `${limits.memoryBytes}B`,
    temp_directory: join(folder, 'spill'),
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    allow_community_extensions: 'false',
  })
  const connection = await instance.connect()
  // The cache of files is off, since a name in the folder may be used again for other bytes.
  await connection.run(`
    SET GLOBAL TimeZone = 'UTC';
    SET max_temp_directory_size = '${limits.scratchBytes}B';
    SET enable_external_file_cache = false;
    SET allow_persistent_secrets = false;
    SET allowed_directories = [${quoteText(`${folder}/`)}];
    SET enable_external_access = false`)
  await connection.run(MACROS)
  await connection.run('SET lock_configuration = true')
  return { connection, folder }
}

async function answer(call: Call, opening: Promise<Inside>): Promise<void> {
  const reply = (message: Reply): void => void process.send?.(message, () => undefined)
  try {
    const inside = await opening
    const { operations }: { operations: Operations } = await import(call.module)
    const operation = operations[call.operation]
    if (!operation) throw new Error(`${call.module} has no operation ${call.operation}.`)
    reply({ output: await operation(call.input as never, inside) })
  } catch (error) {
    reply({ failure: toFailure(error) })
  }
}

function serve(launch: Launch): void {
  new Worker(builtUrl(new URL('./watchdog.ts', import.meta.url)), { workerData: launch })
  // A service manager signals every process. The worker ends this one when it has finished with it.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => undefined)
  // Where Linux runs out of memory, it should take a query and spare the gateway.
  writeFile('/proc/self/oom_score_adj', '1000').catch(() => undefined)

  const opening = openDuckDb(launch)
  let turn: Promise<unknown> = opening.catch(() => undefined)
  process.on('message', (call: Call) => {
    turn = turn.then(() => answer(call, opening))
  })
}

serve(JSON.parse(process.argv[2] ?? ''))
