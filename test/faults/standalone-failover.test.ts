// Three standalone workers on PostgreSQL, where a group's coordinator is killed while it commits.
import type { Admin } from 'kafkajs'
import { beforeAll, describe, expect, test } from 'vitest'
import {
  FindCoordinator,
  JoinGroup,
  Metadata,
  type MetadataResponse,
  OffsetCommit,
  SyncGroup,
} from '../../schemas/kafka/codec.ts'
import { type Consumer, startConsumer } from '../drivers/consumer.ts'
import { type Producer, startProducer } from '../drivers/producer.ts'
import { only, openWire, type Wire } from '../interop/gateway/wire.ts'
import { startStores, startWorkers, type Workers } from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import { administer, createTopic } from '../support/kafka.ts'
import { expectUndisturbed } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import type { Worker } from '../support/worker.ts'
import { allReceive, committedOffsets, expectNothingLost, nextOffsets, settled } from './members.ts'
import { askAs } from './routing.ts'

const TOPIC = 'payments'
const PARTITIONS = 6
const KILLS = 4
const TELL_OF_COMMITS = ['java', 'librdkafka', 'franz-go'] as const
const CLIENTS = [...TELL_OF_COMMITS, 'sarama', 'kafkajs'] as const
/** Members that share it are all sent to the same worker for their coordinator. */
const CLIENT_ID = 'ledger'

let cluster: Workers

const live = (): Worker[] => cluster.workers.filter(({ program }) => program.running)

/** A worker's brokers have the ports that follow its bootstrap port. */
function workerAt(port: number): Worker | undefined {
  const below = cluster.workers.filter(({ gatewayPort }) => gatewayPort <= port)
  return below.sort((a, b) => a.gatewayPort - b.gatewayPort).at(-1)
}

function coordinatorOf(group: string): Promise<Worker> {
  return eventually(async () => {
    const request = { coordinatorKeys: [group] }
    const { coordinators } = await askAs(CLIENT_ID, live()[0], [FindCoordinator, 4], request)
    const worker = workerAt(only(coordinators).port)
    return worker?.program.running === true && worker
  })
}

/** Waits until all workers give the same answer. */
function agreedMetadata(name: string): Promise<MetadataResponse> {
  return eventually(async () => {
    const [first, ...others] = await Promise.all(
      cluster.workers.map((worker) =>
        askAs(CLIENT_ID, worker, [Metadata, 12], { topics: [{ name }] }),
      ),
    )
    for (const other of others) expect(other).toEqual(first)
    return first
  })
}

function inspect<T>(work: (admin: Admin) => Promise<T>): Promise<T> {
  return administer(live()[0], work)
}

/** Waits until the group has committed, in every partition, a record that is acknowledged from now on. */
async function commitsGoOn(group: string, topic: string, producer: Producer): Promise<void> {
  const goals = nextOffsets(producer)
  await eventually(async () => {
    const stored = await inspect((admin) => committedOffsets(admin, group, topic))
    expect(
      stored.filter((offset, index) => offset <= (goals[index] ?? 0n)),
      group,
    ).toEqual([])
  })
}

describe.skipIf(lacks('kafka', 'python', 'go', 'postgres', 's3'))(
  'three standalone workers',
  () => {
    beforeAll(async () => {
      const settings = { 'group.initial.rebalance.delay.ms': 0 }
      cluster = await startWorkers(await startStores(), { settings })
      await createTopic(cluster, TOPIC, { partitions: PARTITIONS })
    })

    test('are three brokers of one cluster, whichever is asked', async () => {
      const { brokers, topics } = await agreedMetadata(TOPIC)
      const ids = new Set(brokers.map(({ nodeId }) => nodeId))
      expect(ids.size).toBe(3)
      expect(new Set(only(topics).partitions.map(({ leaderId }) => leaderId))).toEqual(ids)
    })

    // A real client's next commit would hide a lost one. This member stops at the first unanswered.
    test('keep the last commit that a killed worker acknowledged, and the generation', async () => {
      const groupId = 'relentless'
      const joining = await openWire(cluster)
      const { memberId, generationId } = await joining.call(JoinGroup, 3, {
        groupId,
        sessionTimeoutMs: 300_000,
        rebalanceTimeoutMs: 300_000,
        protocolType: 'consumer',
        protocols: [{ name: 'range', metadata: Buffer.alloc(0) }],
      })
      await joining.call(SyncGroup, 3, { groupId, memberId, generationId })

      let acknowledged = 0n
      async function commitUntilCutOff(wire: Wire): Promise<void> {
        for (;;) {
          const partitions = [{ partitionIndex: 0, committedOffset: acknowledged + 1n }]
          const request = {
            groupId,
            memberId,
            generationIdOrMemberEpoch: generationId,
            topics: [{ name: TOPIC, partitions }],
          }
          const answer = await wire.call(OffsetCommit, 8, request).catch(() => undefined)
          if (answer === undefined) return
          expect(only(only(answer.topics).partitions).errorCode).toBe(0)
          acknowledged += 1n
        }
      }
      for (const victim of cluster.workers) {
        const goal = acknowledged + 50n
        await Promise.all([
          commitUntilCutOff(await openWire(victim)),
          eventually(() => acknowledged >= goal).then(() => victim.kill()),
        ])
        const [stored] = await inspect((admin) => committedOffsets(admin, groupId, TOPIC))
        expect([acknowledged, acknowledged + 1n]).toContain(stored)
        await victim.restart()
      }
      expect((await agreedMetadata(TOPIC)).brokers).toHaveLength(3)
    })

    test('let the members of a group go on as their coordinator is killed again and again', async () => {
      const group = 'ledger'
      const producer = await startProducer(cluster, {
        client: 'java',
        topic: TOPIC,
        recordsPerSecond: 25,
      })
      const members = await Promise.all(
        TELL_OF_COMMITS.map((client) =>
          startConsumer(cluster, {
            client,
            group,
            topics: [TOPIC],
            commitsEachPoll: true,
            sessionTimeoutMs: 60_000,
            settings: { 'client.id': CLIENT_ID },
          }),
        ),
      )
      const before = await inspect((admin) => settled(admin, group, [2, 2, 2]))
      await allReceive(members)
      const stored = () => inspect((admin) => committedOffsets(admin, group, TOPIC))

      await commitsGoOn(group, TOPIC, producer)
      let victim = await coordinatorOf(group)
      for (let round = 0; round < KILLS; round++) {
        await victim.kill()
        const promised = acknowledgedCommits(members)
        const kept = await stored()
        expect(new Set(promised.map(({ partition }) => partition)).size).toBe(PARTITIONS)
        expect(promised.filter(({ partition, offset }) => kept[partition] < offset)).toEqual([])
        await commitsGoOn(group, TOPIC, producer)
        // Asked before the dead worker is back, this is the one to which the members have moved.
        const successor = await coordinatorOf(group)
        await victim.restart()
        victim = successor
      }

      expect(await inspect((admin) => settled(admin, group, [2, 2, 2]))).toEqual(before)
      await expectNothingLost(producer, members.map(withoutFailedDials))
      await Promise.all(members.map((member) => member.stop()))
      expect(await stored()).toEqual(nextOffsets(producer))
    })

    // No failed fetch makes these clients read Metadata again.
    test('keep every client in its group when only its coordinator dies', async () => {
      const topic = 'quiet'
      await createTopic(cluster, topic)
      const { brokers, topics } = await agreedMetadata(topic)
      const { leaderId } = only(only(topics).partitions)
      const leader = workerAt(only(brokers.filter(({ nodeId }) => nodeId === leaderId)).port)
      const [victim] = brokers
        .flatMap(({ port }) => workerAt(port) ?? [])
        .filter((one) => one !== leader)
      const producer = await startProducer(cluster, {
        client: 'franz-go',
        topic,
        recordsPerSecond: 10,
      })
      const members = await Promise.all(
        CLIENTS.map(async (client) => {
          let group: string = client
          while ((await coordinatorOf(group)) !== victim) group += '-'
          return startConsumer(cluster, {
            client,
            group,
            topics: [topic],
            sessionTimeoutMs: 30_000,
            settings: { 'client.id': CLIENT_ID, 'auto.commit.interval.ms': 500 },
            kafkajs: { clientId: CLIENT_ID },
          })
        }),
      )
      const allCommit = () =>
        Promise.all(members.map(({ group }) => commitsGoOn(group, topic, producer)))
      const groups = () =>
        inspect((admin) => Promise.all(members.map(({ group }) => settled(admin, group, [1]))))
      await allCommit()
      const before = await groups()

      await victim.kill()
      await producer.progress()
      await allCommit()
      expect(await groups()).toEqual(before)
      // Sarama joins again whenever it cannot connect for a heartbeat, and franz-go may.
      const rejoining = members.filter(({ name }) => /^(sarama|franz-go)/.test(name))
      const others = members.filter((member) => !rejoining.includes(member))
      expect(others.flatMap(({ revoked }) => revoked)).toEqual([])
      await expectUndisturbed([producer], others)
      for (const member of rejoining)
        await expectNothingLost(producer, [withoutFailedDials(member)])
    })
  },
)

/**
 * franz-go asks one broker for its coordinator, with no retry. If that is the dead one, it tells the
 * application and joins again.
 */
function withoutFailedDials(member: Consumer): Consumer {
  return { ...member, errors: member.errors.filter((error) => !error.includes('unable to dial')) }
}

function acknowledgedCommits(
  members: readonly Consumer[],
): { partition: number; offset: bigint }[] {
  return members
    .flatMap(({ committed }) => [...committed])
    .map(([name, offset]) => ({ partition: Number(name.slice(TOPIC.length + 1)), offset }))
}
