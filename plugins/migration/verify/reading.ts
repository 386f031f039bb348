// What the readers of the three sides share.
import type { ThreadPool } from '../../../runtime/threads.ts'
import { deadline } from '../../../runtime/waiting.ts'
import { IcebridgeError, isKind } from '../../../schemas/errors.ts'
import type { Catalog, CopyTables, TableSources, Tables } from '../../iceberg/service.ts'
import type { Parquet } from '../../parquet/service.ts'
import type { Storage } from '../../storage/service.ts'
import type { Topic } from '../../topics/service.ts'
import { insist } from '../kafka-view.ts'
import type { Migrations } from '../needs.ts'
import type { VerifyOperations } from './thread.ts'

/** Hours of work should outlast an election or a short outage. */
const PATIENCE_MS = 120_000

export type KafkaSide = Pick<Migrations, 'classic' | 'mirror' | 'journal'>

export interface VerifyServices
  extends Pick<Migrations, 'database' | 'cluster' | 'topics' | 'offsets'> {
  /** Absent in a worker without Kafka. */
  readonly kafka?: KafkaSide
  readonly storage: Storage
  readonly parquet: Parquet
  readonly catalog: Catalog
  readonly tables: Tables
  readonly copyTables: CopyTables
  readonly sources: TableSources
  readonly threads: ThreadPool<VerifyOperations>
}

export interface Reading extends VerifyServices {
  readonly topic: Topic
  readonly signal: AbortSignal
  /** Random, so that a checksum gives nobody a way to test guesses at a record. */
  readonly salt: number
  /** Reports a file that is missing or damaged. */
  problem(message: string): void
}

export async function patiently<T>({ signal }: Reading, attempt: () => Promise<T>): Promise<T> {
  signal.throwIfAborted()
  try {
    return await attempt()
  } catch (error) {
    if (!isKind(error, 'unavailable')) throw error
    return insist(deadline(PATIENCE_MS, signal), attempt)
  }
}

/**
 * Says what is wrong with a file, and throws a failure that is not the file's. It never quotes a
 * decoder, which might quote a record.
 */
export function faultOf(reading: Reading, error: unknown): string {
  if (isKind(error, 'missing')) return 'is missing'
  const isUndecodable = isKind(error, 'corrupt') || !(error instanceof IcebridgeError)
  if (isUndecodable && !reading.signal.aborted) return 'is damaged'
  throw error
}
