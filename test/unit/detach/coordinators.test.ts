// The import is not trusted if one of Kafka's coordinators may have moved during it.
import { expect, test } from 'vitest'
import type { CallOptions, Classic } from '../../../plugins/classic/service.ts'
import { whileCoordinatorsStay } from '../../../plugins/detach/kafka-coordinators.ts'

/** Each broker's view of the leader epoch of one partition. */
function kafkaWith(epochs: number[]): { classic: Classic } {
  const classic = {
    brokerIds: async () => [...epochs.keys()],
    async call(_api: unknown, _request: unknown, { brokerId = 0 }: CallOptions) {
      const partitions = [{ partitionIndex: 0, leaderId: 0, leaderEpoch: epochs[brokerId] }]
      return { topics: [{ name: '__consumer_offsets', partitions }] }
    },
  }
  return { classic: classic as unknown as Classic }
}

test('a reading stands if the brokers agree throughout', async () => {
  expect(await whileCoordinatorsStay(kafkaWith([4, 4]), async () => 'offsets')).toBe('offsets')
})

test('a reading is refused if a broker has yet to hear of an election', async () => {
  const reading = whileCoordinatorsStay(kafkaWith([5, 4]), async () => 'offsets')
  await expect(reading).rejects.toMatchObject({ kind: 'unavailable' })
})

test('a reading is refused if there was an election during it', async () => {
  const epochs = [4, 4]
  const reading = whileCoordinatorsStay(kafkaWith(epochs), async () => epochs.fill(5))
  await expect(reading).rejects.toMatchObject({ kind: 'unavailable' })
})
