// A thread that ends a sandbox's process when it outgrows its limits or outlives its worker,
// however busy the main thread is.
import { rmSync, writeSync } from 'node:fs'
import { workerData } from 'node:worker_threads'
import type { Resource } from './errors.ts'
import { type Launch, OVER_LIMIT } from './messages.ts'
import { markInUse, sizeOfFolder } from './scratch.ts'

const MEMORY_CHECK_MS = 50
const DISK_CHECK_MS = 2000
/** Node, DuckDB's code, and the batches on their way in and out. */
const OVERHEAD_BYTES = 256 * 1024 * 1024

const { folder, limits, parentPid }: Launch = workerData

function endAfter(lastAct: () => void): void {
  try {
    lastAct()
  } finally {
    process.kill(process.pid, 'SIGKILL')
  }
}

function endOver(resource: Resource): void {
  endAfter(() => writeSync(2, `${OVER_LIMIT}${resource}\n`))
}

setInterval(() => {
  if (process.ppid !== parentPid) endAfter(() => rmSync(folder, { recursive: true, force: true }))
  // DuckDB does not count everything that it allocates, such as one huge string or list.
  if (process.memoryUsage.rss() > 2 * limits.memoryBytes + OVERHEAD_BYTES) endOver('memory')
}, MEMORY_CHECK_MS)

setInterval(async () => {
  await markInUse(folder)
  if ((await sizeOfFolder(folder)) > limits.scratchBytes) endOver('scratch')
}, DISK_CHECK_MS)
