// Writes a file so that it appears whole or not at all, and survives a power cut.
//
// A trip to Node's thread pool costs more CPU than opening or renaming a file does, and a busy log
// writes hundreds of files a second. So only the two steps that wait for the disk go there.
import { closeSync, constants, fsync, openSync, renameSync, writev } from 'node:fs'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { sizeOfChunks } from '../../schemas/kafka/wire-writer.ts'

const { O_WRONLY, O_CREAT, O_EXCL, O_DSYNC } = constants
/** Linux takes this many chunks in one write, and each further write would sync again. */
const MAX_CHUNKS = 1024

const writeChunks = promisify(writev)
const sync = promisify(fsync)

export async function writeDurably(
  temporaryPath: string,
  path: string,
  chunks: readonly Uint8Array[],
): Promise<void> {
  const sizeBytes = sizeOfChunks(chunks)
  const file = openSync(temporaryPath, O_WRONLY | O_CREAT | O_EXCL | O_DSYNC)
  try {
    const few = chunks.length > MAX_CHUNKS ? [Buffer.concat(chunks)] : [...chunks]
    // A disk that fills up part of the way reports a short write, not an error.
    if (sizeBytes > 0 && (await writeChunks(file, few)).bytesWritten < sizeBytes) {
      throw new Error('the disk is full')
    }
  } finally {
    closeSync(file)
  }
  renameSync(temporaryPath, path)
  await syncFolder(dirname(path))
}

export async function syncFolder(path: string): Promise<void> {
  const folder = openSync(path, 'r')
  await sync(folder).finally(() => closeSync(folder))
}
