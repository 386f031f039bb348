// What a drain hands to the log while earlier writes are still under way.
import { expect, test } from 'vitest'
import type { Log, MarkerRun } from '../../../plugins/diskless/service.ts'
import type { Topics } from '../../../plugins/topics/service.ts'
import { Drain } from '../../../plugins/transactions/drain.ts'
import { TOPIC, TRANSACTION } from './stage.ts'

test('a marker is queued once while the log is slow, and again after a failure', async () => {
  const writes: string[][] = []
  const rejections: ((error: Error) => void)[] = []
  const appendMarkers = ([run]: readonly MarkerRun[]): Promise<void> => {
    writes.push(run?.markers.map((one) => `${one.sourceOffset} after ${one.follows}`) ?? [])
    return new Promise((_, reject) => rejections.push(reject))
  }
  const log = { markerCursors: async () => [0n], appendMarkers } as Partial<Log> as Log
  const topics = { byId: () => TOPIC } as Partial<Topics> as Topics
  const drain = new Drain({ topics, log }, TOPIC, () => undefined)
  await drain.refresh()
  const arrive = (sourceOffset: bigint): Promise<void> => {
    const markers = [{ ...TRANSACTION, isCommit: true, coordinatorEpoch: 0, sourceOffset }]
    drain.extend(0, { from: sourceOffset, to: sourceOffset + 1n, markers })
    return drain.store(0)
  }

  const first = arrive(0n)
  void arrive(1n)
  rejections[0]?.(new Error('outage'))
  await expect(first).rejects.toThrow('outage')
  void arrive(2n)
  expect(writes).toEqual([
    ['0 after undefined'],
    ['1 after 0'],
    ['0 after undefined', '1 after 0', '2 after 1'],
  ])
})
