// Moves a query's state between its sandbox and object storage.
import { randomUUID } from 'node:crypto'
import { readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { crc32c } from '@node-rs/crc32'
import { IcebridgeError, isKind } from '../../../schemas/errors.ts'
import type { ObjectStore } from '../../storage/service.ts'
import type { Pipeline } from '../operators/contract.ts'
import type { Checkpoint, StateObject } from './checkpoint.ts'

export const STATE_PREFIX = 'sql/'
const STATE_KEY = /^sql\/([^/]+)\/(\d+)-[\da-f-]+\.parquet$/

/** The query, and the only checkpoint that can be the first to refer to the object. */
export interface Origin {
  readonly queryId: string
  readonly sequence: bigint
}

export interface StatePlaces {
  readonly store: ObjectStore
  readonly pipeline: Pipeline
  readonly folder: string
}

export function stateKey({ queryId, sequence }: Origin): string {
  return `${STATE_PREFIX}${queryId}/${sequence}-${randomUUID()}.parquet`
}

export function originOf(key: string): Origin | undefined {
  const [, queryId, sequence] = STATE_KEY.exec(key) ?? []
  return queryId && sequence ? { queryId, sequence: BigInt(sequence) } : undefined
}

export async function saveState(
  { store, pipeline, folder }: StatePlaces,
  before: readonly StateObject[],
  origin: Origin,
): Promise<Pick<Checkpoint, 'state' | 'objects'>> {
  const { state, added } = await pipeline.save()
  const listed = new Set(state.segments.map(({ file }) => file))
  const objects = before.filter(({ file }) => listed.has(file))
  for (const { file } of added) {
    const bytes = await readFile(join(folder, file))
    const key = stateKey(origin)
    await store.put(key, [bytes])
    await rm(join(folder, file))
    objects.push({ file, key, sizeBytes: bytes.length, crc: crc32c(bytes) })
  }
  return { state, objects }
}

export async function restoreState(
  { store, pipeline, folder }: StatePlaces,
  { state, objects }: Checkpoint,
): Promise<void> {
  if (state === null) return
  for (const { file, key, crc } of objects) {
    const bytes = await load(store, key)
    if (crc32c(bytes) !== crc) {
      const message = `The query's state in ${store.url(key)} fails its checksum. Restore the object, or drop the query and create it again.`
      throw new IcebridgeError('corrupt', message)
    }
    await writeFile(join(folder, file), bytes)
  }
  await pipeline.restore(state)
  for (const { file } of objects) await rm(join(folder, file), { force: true })
}

async function load(store: ObjectStore, key: string): Promise<Buffer> {
  try {
    return await store.get(key)
  } catch (cause) {
    if (!isKind(cause, 'missing')) throw cause
    const message = `The query's state in ${store.url(key)} is gone, as happens when the database is restored from a backup that is older than storage.delete.grace.ms. Put the object back, or drop the query and create it again.`
    throw new IcebridgeError('missing', message, { cause })
  }
}
