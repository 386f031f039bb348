// Five client libraries produce to a standalone worker, and consume in groups whose members change.
import { connect, type Socket } from 'node:net'
import type { Admin, ISocketFactory } from 'kafkajs'
import { beforeAll, describe, expect, test } from 'vitest'
import type { ClientName, GroupOptions } from '../drivers/client.ts'
import { type Consumer, startConsumer } from '../drivers/consumer.ts'
import { startProducer } from '../drivers/producer.ts'
import { atEnd } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, kafkaClient } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { allReceive, committedOffsets, expectNothingLost, nextOffsets, settled } from './members.ts'

const PARTITIONS = 6
const SHORT_SESSION_MS = 10_000
/** Longer than a test waits, so that a member which is gone in time must have left. */
const LONG_SESSION_MS = 200_000
const FULL_FEATURED = ['java', 'librdkafka', 'franz-go', 'sarama'] as const

let worker: Worker
let admin: Admin

/** A topic with a running producer, and a group of the same name. */
async function setUp(name: string, client: ClientName) {
  await createTopic(worker, name, { partitions: PARTITIONS })
  const producer = await startProducer(worker, { client, topic: name, recordsPerSecond: 25 })
  const join = (options: Partial<GroupOptions>): Promise<Consumer> =>
    startConsumer(worker, {
      client,
      group: name,
      topics: [name],
      sessionTimeoutMs: LONG_SESSION_MS,
      ...options,
      settings: { 'auto.commit.interval.ms': 500, ...options.settings },
    })
  return { producer, join }
}

/** KafkaJS has no process of its own to kill, so it loses its network for good instead. */
function severableNetwork(): { socketFactory: ISocketFactory; sever(): void } {
  const sockets: Socket[] = []
  let isSevered = false
  const cut = (socket: Socket) => socket.destroy(new Error('severed'))
  return {
    socketFactory({ host, port, onConnect }) {
      const socket = connect({ host, port }, onConnect)
      sockets.push(socket)
      return isSevered ? cut(socket) : socket
    },
    sever() {
      isSevered = true
      sockets.forEach(cut)
    },
  }
}

async function comeAndGo(client: ClientName, cooperative: boolean): Promise<void> {
  const name = `${client}-${cooperative ? 'cooperative' : 'eager'}`
  const { producer, join } = await setUp(name, client)
  // Sarama speaks as to Kafka 2.8 unless told otherwise. Both ways are tried.
  const settings = { ...(client === 'sarama' && cooperative && { 'kafka.version': '4.2.0' }) }
  const { socketFactory, sever } = severableNetwork()
  const first = await join({
    cooperative,
    settings,
    sessionTimeoutMs: SHORT_SESSION_MS,
    kafkajs: { socketFactory },
  })
  const committed = await eventually(async () => {
    const offsets = await committedOffsets(admin, name, name)
    return offsets.every((offset) => offset > 0n) && offsets
  })

  const second = await join({ cooperative, settings })
  const { assignor } = await settled(admin, name, [3, 3])
  await allReceive([first, second])
  expect(assignor === 'cooperative-sticky').toBe(cooperative)
  if (client !== 'kafkajs') expect(new Set(first.revoked).size).toBe(cooperative ? 3 : PARTITIONS)

  const third = await join({ cooperative, settings })
  await settled(admin, name, [2, 2, 2])
  await allReceive([first, second, third])

  await second.stop()
  await settled(admin, name, [3, 3])
  await allReceive([first, third])

  expect(first.errors).toEqual([])
  sever()
  await first.kill()
  await settled(admin, name, [PARTITIONS])
  await allReceive([third])

  await expectNothingLost(producer, [{ ...first, errors: [] }, second, third])
  const heirs = [...second.received, ...third.received]
  expect(heirs.filter(({ partition, offset }) => offset < committed[partition])).toEqual([])
  await third.stop()
  expect(await committedOffsets(admin, name, name)).toEqual(nextOffsets(producer))
  expect((await admin.describeGroups([name])).groups).toMatchObject([{ state: 'Empty' }])
}

describe.skipIf(lacks('kafka', 'python', 'go'))('a standalone worker', () => {
  beforeAll(async () => {
    worker = await startWorker({ 'group.initial.rebalance.delay.ms': 0 })
    admin = kafkaClient(worker.bootstrapServers).admin()
    await admin.connect()
    atEnd(() => admin.disconnect())
  })

  test.concurrent.each([...FULL_FEATURED, 'kafkajs'] as const)(
    'loses nothing as eager members of %s join, leave and die',
    (client) => comeAndGo(client, false),
  )

  test.concurrent.each(FULL_FEATURED)(
    'loses nothing as cooperative members of %s join, leave and die',
    (client) => comeAndGo(client, true),
  )

  test.concurrent.each(FULL_FEATURED)(
    'lets static members of %s restart with no rebalance',
    async (client) => {
      const name = `${client}-static`
      const { producer, join } = await setUp(name, client)
      const joinAs = (id: string) => join({ settings: { 'group.instance.id': id } })
      const leader = await joinAs('leader')
      const follower = await joinAs('follower')
      const before = await settled(admin, name, [3, 3])

      // An eager member gives up all its partitions in any rebalance.
      async function restart(member: Consumer, id: string, witness: Consumer): Promise<Consumer> {
        await allReceive([member, witness])
        const revoked = [...witness.revoked]
        await member.kill()
        const successor = await joinAs(id)
        await allReceive([successor, witness])
        expect(witness.revoked).toEqual(revoked)
        return successor
      }
      const newFollower = await restart(follower, 'follower', leader)
      const newLeader = await restart(leader, 'leader', newFollower)

      const after = await settled(admin, name, [3, 3])
      const byInstance = ({ shares }: typeof before) =>
        Object.entries(shares)
          .map(([memberId, share]) => [memberId.split('-')[0], share])
          .sort()
      expect(byInstance(after)).toEqual(byInstance(before))
      expect(Object.keys({ ...before.shares, ...after.shares })).toHaveLength(4)
      await expectNothingLost(producer, [leader, follower, newLeader, newFollower])
      await Promise.all([newLeader.stop(), newFollower.stop()])
    },
  )
})
