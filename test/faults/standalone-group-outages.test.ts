// A member's session runs only while it could have been heard.
import { beforeAll, describe, expect, test } from 'vitest'
import { DescribeGroups, Heartbeat, JoinGroup, SyncGroup } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { only } from '../interop/gateway/wire.ts'
import { type Stores, startStores, startWorkers, type Workers } from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import { lacks } from '../support/needs.ts'
import type { Worker } from '../support/worker.ts'
import { askAs } from './routing.ts'

const SESSION_MS = 8000
/** A session, and the time that a heartbeat may take to be written. */
const LONG_MS = SESSION_MS + 3000

/** Forms a group of one, and returns how that member sends a heartbeat. */
async function formGroup(worker: Worker, groupId: string) {
  const protocols = [{ name: 'range' }]
  const request = { groupId, sessionTimeoutMs: SESSION_MS, protocolType: 'consumer', protocols }
  const { memberId, generationId } = await askAs('ledger', worker, [JoinGroup, 0], request)
  const member = { groupId, memberId, generationId }
  expect(await askAs('ledger', worker, [SyncGroup, 0], member)).toMatchObject({ errorCode: 0 })
  return async (through: Worker) =>
    (await askAs('ledger', through, [Heartbeat, 0], member)).errorCode
}

async function stateOf(worker: Worker, groupId: string): Promise<string> {
  const { groups } = await askAs('admin', worker, [DescribeGroups, 5], { groups: [groupId] })
  return only(groups).groupState
}

async function outlastSession(meanwhile?: () => Promise<unknown>): Promise<void> {
  const endMs = Date.now() + LONG_MS
  const isOver = async (): Promise<boolean> => {
    await meanwhile?.()
    return Date.now() > endMs
  }
  await eventually(isOver, { intervalMs: 200 })
}

describe.skipIf(lacks('postgres', 's3'))('a member of a classic group', () => {
  let cluster: Stores & Workers

  beforeAll(async () => {
    cluster = await startWorkers(await startStores(), { workers: [{}, {}] })
  })

  test('lives by heartbeats to either worker, and is removed once it is silent', async () => {
    const [first, second] = cluster.workers
    const beat = await formGroup(first, 'steady')
    await outlastSession(() => beat(second))
    expect(await beat(first)).toBe(ErrorCode.NONE)
    await eventually(async () => (await stateOf(first, 'steady')) === 'Empty')
    expect(await beat(second)).toBe(ErrorCode.UNKNOWN_MEMBER_ID)
  })

  test('outlasts an outage of the database', async () => {
    const [first, second] = cluster.workers
    const beat = await formGroup(first, 'cut-off')
    await cluster.postgres.stop()
    await outlastSession()
    await cluster.postgres.start()
    await eventually(async () => (await stateOf(second, 'cut-off')) !== '')
    const errorCodes = new Set<number>()
    await outlastSession(async () => errorCodes.add(await beat(second)))
    errorCodes.delete(ErrorCode.COORDINATOR_NOT_AVAILABLE)
    expect([...errorCodes]).toEqual([ErrorCode.NONE])
  })

  test('outlasts the death of every worker', async () => {
    const [first] = cluster.workers
    const beat = await formGroup(first, 'orphaned')
    await Promise.all(cluster.workers.map((worker) => worker.kill()))
    await outlastSession()
    await first.restart()
    await outlastSession(() => beat(first))
    expect(await beat(first)).toBe(ErrorCode.NONE)
  })
})
