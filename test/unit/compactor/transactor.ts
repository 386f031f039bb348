// Plays transactional producers and their coordinator on the first partition of a log.
import { expect } from 'vitest'
import type { Log } from '../../../plugins/diskless/service.ts'
import type { Topic } from '../../../plugins/topics/service.ts'
import { batch, from } from '../log/batches.ts'

/** `sequences` lets the producers go on with another worker's log. */
export function transactor(log: Log, topic: Topic, sequences = new Map<number, number>()) {
  const cursor = async () => (await log.markerCursors(topic.id))[0]
  return {
    async write(producerId: number, value: string): Promise<void> {
      const sequence = sequences.get(producerId) ?? 0
      sequences.set(producerId, sequence + 1)
      const records = batch([value], { ...from(producerId, sequence), isTransactional: true })
      const permit = { markerCursor: await cursor(), isV2: false }
      const [appended] = await log.writer().append([{ topic, partition: 0, records, permit }])
      expect(appended.errorCode).toBe(0)
    },
    async end(producerId: number, how: 'commit' | 'abort'): Promise<void> {
      const marker = {
        producerId: BigInt(producerId),
        producerEpoch: 0,
        isCommit: how === 'commit',
        coordinatorEpoch: 0,
        sourceOffset: await cursor(),
      }
      await log.appendMarkers([{ topic, partition: 0, markers: [marker] }])
    },
  }
}
