// Seeded logs under key compaction, and a plain reference for what must be left of them.
import { expect, vi } from 'vitest'
import { compact } from '../../../plugins/compactor/compact.ts'
import { clean, nextPass } from '../../../plugins/compactor/keys/clean.ts'
import { merge } from '../../../plugins/compactor/merge.ts'
import type { Compaction } from '../../../plugins/compactor/needs.ts'
import type { Topic } from '../../../plugins/topics/service.ts'
import type { Dialect } from '../../../runtime/services.ts'
import { hasValidCrc, readBatchHeader, splitBatches } from '../../../schemas/kafka/batch.ts'
import { RecordCursor } from '../../../schemas/kafka/record-cursor.ts'
import { encodeRecords, type NewRecord } from '../../../schemas/kafka/records.ts'
import { Dice } from '../../support/dice.ts'
import { startRig } from './merge-rig.ts'

export const TOMBSTONE_MS = 1000
export const COMPACTED = {
  'cleanup.policy': 'compact',
  'min.cleanable.dirty.ratio': '0',
  'delete.retention.ms': `${TOMBSTONE_MS}`,
}

interface Held {
  readonly offset: number
  readonly key: string | null
  readonly isTombstone: boolean
  readonly bytes: string
  /** What its batch must keep. */
  readonly batch: string
}

/** Fetches as a consumer does, up to the high watermark. */
export async function held({ log }: Compaction, topic: Topic, partition = 0): Promise<Held[]> {
  const where = { topicId: topic.id, partition }
  const all: Held[] = []
  const end = (await log.listOffset(where, -1n)).offset
  for (let offset = (await log.listOffset(where, -2n)).offset; offset < end; ) {
    const [fetched] = await log.fetch([{ ...where, offset, maxBytes: 4096 }], 4096)
    expect(fetched.records).not.toEqual([])
    for (const bytes of fetched.records.flatMap(splitBatches)) {
      expect(hasValidCrc(bytes)).toBe(true)
      const { sizeBytes, compression, maxTimestamp, recordCount, ...kept } = readBatchHeader(bytes)
      offset = kept.lastOffset + 1n
      const cursor = new RecordCursor(bytes)
      for (let start = 0; !kept.isControl && cursor.next(); start = cursor.recordEnd) {
        const { buffer, keyStart, keyLength } = cursor
        all.push({
          offset: Number(cursor.offset()),
          key: keyLength < 0 ? null : buffer.toString('latin1', keyStart, keyStart + keyLength),
          isTombstone: cursor.valueLength < 0,
          bytes: buffer.toString('hex', start, cursor.recordEnd),
          batch: Object.values(kept).join(),
        })
      }
    }
  }
  return all
}

/** What an application rebuilds from the records. */
function stateOf(records: readonly Held[]): Held[] {
  const latest = new Map(records.map((record) => [record.key, record]))
  return records.filter(
    (one) => one.key !== null && !one.isTombstone && latest.get(one.key) === one,
  )
}

function randomRecord(dice: Dice, hasKey: boolean): NewRecord {
  const number = dice.below(1000)
  const values = [null, '', `{"n":${number}}`, `{"s${number % 3}": [${number}]}`, `raw ${number}`]
  const value = dice.pick(values)
  return {
    // A batch with a delta this wide is stored as it came.
    timestamp: dice.oneIn(30) ? 2n ** 60n : BigInt(number),
    key: hasKey || dice.oneIn(2) ? Buffer.from('k'.repeat(dice.below(14) ** 3)) : null,
    value: value === null ? null : Buffer.from(value),
    headers: dice.oneIn(3) ? [{ key: 'h', value: Buffer.of(number % 256) }] : [],
  }
}

/** The map holds ten keys, swaps fail or lose to a merge, and the log is read after each of them. */
export async function playAgainstReference(dialect: Dialect, seed: number, rounds: number) {
  const rig = await startRig({ 'parquet.row.group.bytes': '4096' }, dialect)
  const config = { ...rig.services.config, 'compactor.key.map.bytes': 300 }
  const services = { ...rig.services, config }
  const { offsets, topics } = services
  const dice = new Dice(seed)
  const made = await rig.topicOf(2)
  let { topic } = made
  let expected: (Held & { cleanedMs?: number })[][] = [[], []]
  const sequences = [0, 0]
  let nowMs = 0
  const readAll = () => Promise.all([0, 1].map((partition) => held(services, topic, partition)))

  const swap = offsets.swapCleaned
  const crash = new Error('The worker died')
  vi.spyOn(offsets, 'swapCleaned').mockImplementation(async (cleaned) => {
    if (dice.oneIn(8)) throw crash
    if (dice.oneIn(8)) await merge(services, topic)
    const swapped = await swap(cleaned)
    expect((await readAll()).map(stateOf)).toEqual(expected.map((all) => stateOf(all).map(bare)))
    return swapped
  })
  const bare = ({ cleanedMs, ...record }: Held & { cleanedMs?: number }): Held => record

  for (let round = 0; round < rounds; round++) {
    for (let count = dice.between(1, 3); count > 0; count--) {
      await made.append((partition) => {
        const records = Array.from({ length: dice.between(1, 6) }, () =>
          randomRecord(dice, round > 0),
        )
        const producer = { producerId: 7n, producerEpoch: 3, baseSequence: sequences[partition] }
        sequences[partition] += records.length
        return encodeRecords(records, { ...producer, compression: dice.pick(['none', 'gzip']) })
      })
    }
    for (const [partition, records] of (await readAll()).entries()) {
      const known = new Set(expected[partition].map(({ offset }) => offset))
      expected[partition].push(...records.filter(({ offset }) => !known.has(offset)))
    }
    await compact(services, topic)
    if (round === 0) topic = await topics.configure(topic.id, COMPACTED)
    if (dice.oneIn(3)) continue

    nowMs += 600
    while (await nextPass(services, topic, nowMs)) {
      await clean(services, topic, () => nowMs).catch((error) => expect(error).toBe(crash))
    }
    expected = expected.map((records) =>
      records
        .filter((one) => one.key !== null && records.findLast(({ key }) => key === one.key) === one)
        .map((one) => ({ cleanedMs: nowMs, ...one }))
        .filter(({ isTombstone, cleanedMs }) => !isTombstone || nowMs < cleanedMs + TOMBSTONE_MS),
    )
    expect(await readAll()).toEqual(expected.map((records) => records.map(bare)))
    if (dice.oneIn(2)) await made.mergeAll()
  }
}
