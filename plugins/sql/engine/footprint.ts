// Keeps a sandbox's process small, and behind the gateway in the queue for a core.
import { writeFile } from 'node:fs/promises'
import { constants, setPriority } from 'node:os'

/** Left alone, glibc's allocator and DuckDB's keep what the largest batch once needed. */
export const ALLOCATOR_ENV = {
  MALLOC_ARENA_MAX: '1',
  MALLOC_MMAP_THRESHOLD_: String(1024 * 1024),
  MALLOC_TRIM_THRESHOLD_: String(4 * 1024 * 1024),
  DUCKDB_JE_MALLOC_CONF: 'narenas:1,dirty_decay_ms:500,muzzy_decay_ms:0,background_thread:true',
}

/** By default V8 lets its heap grow to four times what is alive. */
export const HEAP_FLAGS = ['--max-semi-space-size=8', '--heap-growing-percent=50']

const NICENESS = constants.priority.PRIORITY_BELOW_NORMAL

/** Call it at once: on Linux only threads that start later inherit the priority. */
export function lowerPriority(pid: number): void {
  try {
    setPriority(pid, NICENESS)
  } catch {
    // The process has ended, or the system forbids it. A query runs at any priority.
  }
  // Linux may share the cores between sessions first, and a detached process has its own.
  writeFile(`/proc/${pid}/autogroup`, String(NICENESS)).catch(() => undefined)
}
