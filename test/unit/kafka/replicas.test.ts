// How a broker's answer about its logs is read.
import { expect, test } from 'vitest'
import { Denial, type KafkaClient, replicasAt } from '../../../plugins/classic/service.ts'

function answering(results: readonly object[]): KafkaClient {
  return { call: async () => ({ errorCode: 0, results }) } as KafkaClient
}

test('an empty answer, as brokers before 3.2 deny it, is no size of zero', async () => {
  await expect(replicasAt(answering([]), 1, null)).rejects.toBeInstanceOf(Denial)
})

test('a replica that is moving to another disk counts once', async () => {
  const folders = [false, true].map((isFutureKey) => ({
    topics: [
      { name: 'orders', partitions: [{ partitionIndex: 2, partitionSize: 9n, isFutureKey }] },
    ],
  }))
  expect(await replicasAt(answering(folders), 1, null)).toEqual([
    { topic: 'orders', partition: 2, sizeBytes: 9 },
  ])
})
