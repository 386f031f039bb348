// Key compaction of a log with 10 million distinct keys, or KEYS, of which a fifth are written twice.
// Memory and CPU are the whole process's, with what writing the log has left in it.

import { createHash } from 'node:crypto'
import { compact } from '../../plugins/compactor/compact.ts'
import { clean, nextPass } from '../../plugins/compactor/keys/clean.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { wholeNumberIn } from '../support/variables.ts'
import { startRig } from '../unit/compactor/merge-rig.ts'
import type { BenchRow } from './run.ts'
import { residentMib } from './usage.ts'

const KEYS = wholeNumberIn('BENCH_KEYS', 10_000_000)
const PARTITIONS = 10
const BATCH_RECORDS = 1000
const ROUNDS_PER_FILE = 25
const REWRITTEN_EVERY = 5

/** Fifty bytes of JSON, of which 32 are random digits. */
function batchOf(partition: number, first: number, step: number): Buffer {
  const records = Array.from({ length: BATCH_RECORDS }, (_, index) => {
    const key = `account-${(first + index * step) * PARTITIONS + partition}`
    const token = createHash('md5').update(`${key} ${step}`).digest('hex')
    const value = Buffer.from(JSON.stringify({ step, token }))
    return { timestamp: BigInt(Date.now()), key: Buffer.from(key), value }
  })
  return encodeRecords(records)
}

export default async function keys(): Promise<BenchRow[]> {
  const { services, topicOf } = await startRig()
  const { topic, append, mergeAll } = await topicOf(PARTITIONS, { 'cleanup.policy': 'compact' })
  const total = async (): Promise<number> =>
    (await services.offsets.cleaningView(topic.id)).files.reduce((sum, f) => sum + f.rowCount, 0)
  let rounds = 0
  for (const step of [1, REWRITTEN_EVERY]) {
    for (let first = 0; first < KEYS / PARTITIONS; first += BATCH_RECORDS * step) {
      await append((partition) => batchOf(partition, first, step))
      if (++rounds % ROUNDS_PER_FILE === 0) await compact(services, topic)
    }
  }
  await compact(services, topic)
  await mergeAll()
  const records = await total()

  const startMib = residentMib(process.pid)
  let [peakMib, passes] = [startMib, 0]
  const timer = setInterval(() => {
    peakMib = Math.max(peakMib, residentMib(process.pid))
  }, 10)
  const before = process.cpuUsage()
  for (; await nextPass(services, topic, Date.now()); passes++) await clean(services, topic)
  const { user, system } = process.cpuUsage(before)
  clearInterval(timer)
  const left = await total()
  if (left !== KEYS) throw new Error(`${left} records are left of ${KEYS} keys.`)
  return [
    {
      'distinct keys': KEYS,
      records,
      passes,
      'records per CPU-s': records / ((user + system) / 1e6),
      'RSS before, MiB': startMib,
      'peak RSS, MiB': peakMib,
    },
  ]
}
