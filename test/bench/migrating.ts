// Fills a topic quickly, and asks for its migration, for the benchmarks of both.
import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { Produce } from '../../schemas/kafka/codec.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { only, openWire } from '../interop/gateway/wire.ts'
import type { Cluster } from '../support/kafka.ts'
import type { Worker } from '../support/worker.ts'

/** Far above the ids that the broker hands to real producers. */
const PRODUCER_ID = 1_000_000n
/** Each look costs the worker a little, so there are few. */
const POLL_MS = 1000

interface Filling {
  readonly partitions: number
  readonly recordsPerBatch: number
  readonly megabytes: number
}

/** With records of 1 KiB from an idempotent producer, on one broker. Returns the bytes written. */
export async function fill(kafka: Cluster, name: string, filling: Filling): Promise<number> {
  const wire = await openWire(kafka)
  const record = () => ({ timestamp: BigInt(Date.now()), value: randomBytes(1024) })
  const entries = Array.from({ length: filling.recordsPerBatch }, record)
  let bytes = 0
  for (let baseSequence = 0; bytes < filling.megabytes * 1e6; baseSequence += entries.length) {
    const records = encodeRecords(entries, {
      producerId: PRODUCER_ID,
      producerEpoch: 0,
      baseSequence,
    })
    const partitionData = Array.from({ length: filling.partitions }, (_, index) => ({
      index,
      records,
    }))
    const request = { acks: 1, timeoutMs: 60_000, topicData: [{ name, partitionData }] }
    const { partitionResponses } = only((await wire.call(Produce, 9, request)).responses)
    if (partitionResponses.some(({ errorCode }) => errorCode !== 0))
      throw new Error('A produce failed')
    bytes += records.length * filling.partitions
  }
  return bytes
}

/** Over HTTP, since starting the command would take CPU from what is measured. */
export async function askToMigrate(worker: Worker, topic: string, to: string): Promise<void> {
  const response = await fetch(`${worker.url}/topics/${topic}/migrate`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ to }),
  })
  if (!response.ok) throw new Error(await response.text())
}

export async function untilMirrored(worker: Worker, topic: string): Promise<void> {
  do await sleep(POLL_MS)
  while ((await worker.get<{ lag?: number }>(`/topics/${topic}`)).lag !== 0)
}
