// Reads all that Kafka holds for the clients, and stores it together with the fact of the detach.
import { DETACHED } from '../../runtime/services.ts'
import { type ClusterSnapshot, importCluster } from '../standalone/service.ts'
import { aclsOf } from './kafka-cluster.ts'
import { whileCoordinatorsStay } from './kafka-coordinators.ts'
import { offsetsAt } from './kafka-groups.ts'
import { nextProducerIdAt, producerIdFloor, transactionalIdsAt } from './kafka-producers.ts'
import { fromEveryBroker, type Needs } from './needs.ts'
import type { State } from './store.ts'

/** Call when no worker lets a change through to Kafka any more. */
export async function importKafka(needs: Needs, state: State): Promise<void> {
  const { database, installation, store } = needs
  const snapshot = await whileCoordinatorsStay(needs, () => snapshotOf(needs))
  const imported = {
    groups: new Set(snapshot.offsets.map(({ groupId }) => groupId)).size,
    offsets: snapshot.offsets.length,
    acls: snapshot.acls.length,
    transactional_ids: snapshot.producers.transactionalIds.length,
  }
  await database.transaction(async (transaction) => {
    await importCluster(transaction, database.dialect, snapshot)
    await installation.pin(DETACHED, new Date().toISOString(), transaction)
    // Last, so that the others can give up on a worker that freezes in the middle of this.
    await store.advanceIn(transaction, state, { stage: 'detached', imported })
  })
}

async function snapshotOf(needs: Needs): Promise<ClusterSnapshot> {
  const { classic, topics } = needs
  const [brokerIds, layouts, offsets, transactionalIds, nextIds, acls] = await Promise.all([
    classic.brokerIds(),
    classic.describeTopics(),
    fromEveryBroker(needs, (kafka, brokerId) => offsetsAt(kafka, brokerId, true)),
    fromEveryBroker(needs, transactionalIdsAt),
    fromEveryBroker(needs, nextProducerIdAt),
    aclsOf(classic),
  ])
  const leaderEpoch = layouts
    .flatMap(({ partitions }) => partitions)
    .reduce((most, partition) => Math.max(most, partition.leaderEpoch), 0)
  const live = topics.all().filter(({ deleted }) => !deleted)
  const producerIds = [...nextIds, ...transactionalIds.map(({ producerId }) => producerId)]
  return {
    brokers: { brokerIds, leaderEpoch },
    // Kafka may keep a default to itself where a topic overrides it, so every topic is asked.
    topicDefaults: Object.fromEntries(live.flatMap(({ defaults }) => Object.entries(defaults))),
    offsets: offsets.flatMap(({ topic, ...offset }) => {
      const topicId = topics.byName(topic)?.id
      return topicId === undefined ? [] : [{ ...offset, topicId }]
    }),
    acls: acls ?? [],
    producers: { nextProducerId: producerIdFloor(producerIds), transactionalIds },
  }
}
