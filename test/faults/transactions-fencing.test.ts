// Producers that have been replaced, or whose transaction has timed out, in three client libraries.
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { check, nameOf, type Transaction } from '../drivers/transactions/checker.ts'
import {
  CLIENTS,
  type ClientName,
  inspect,
  startFollower,
  startTransactor,
  type Transactor,
} from '../drivers/transactions/programs.ts'
import { cleanUp } from '../support/cleanup.ts'
import type { WorkerCluster } from '../support/cluster.ts'
import { BRISK } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import {
  commitEverywhere,
  createPair,
  expectNothingHangs,
  NEEDS,
  type Pair,
  startRig,
  TRANSACTION_VERSIONS,
  writesTo,
} from './transactions-rig.ts'

const TIMEOUT_MS = 10_000
/** How the libraries word INVALID_PRODUCER_EPOCH and PRODUCER_FENCED. */
const FENCED = /old epoch|fenced/i

describe.skipIf(lacks(...NEEDS)).each(TRANSACTION_VERSIONS)('transaction version %i', (version) => {
  let cluster: WorkerCluster
  beforeAll(async () => {
    cluster = await startRig(version, BRISK)
  })
  afterAll(cleanUp)

  /** The write must fail, and take no offset. */
  async function expectRefused(zombie: Transactor, pair: Pair, partition: number): Promise<void> {
    const late = { topic: pair.diskless, partition, label: 'late' }
    const offsets = async () => (await inspect(cluster, pair.topics)).partitions[nameOf(late)]
    const before = await offsets()
    await expect(zombie.run(late, 'flush')).rejects.toThrow(FENCED)
    await expect(zombie.run('commit')).rejects.toThrow()
    expect(await offsets()).toEqual(before)
    await zombie.kill()
  }

  async function expectOnly(committed: Transaction[], pair: Pair, client: ClientName) {
    await expectNothingHangs(cluster, pair)
    const closing = await commitEverywhere(cluster, pair, 'closing')
    const reader = await startFollower(cluster, client, pair.topics)
    expect(check([...committed, closing], await reader.until(closing.writes))).toEqual({})
    await reader.kill()
  }

  describe.each(CLIENTS)('%s', (client) => {
    async function start(name: string, timeoutMs?: number): Promise<Transactor> {
      const transactor = await startTransactor(cluster, client, `${client}-${name}`, timeoutMs)
      await transactor.run('init')
      return transactor
    }

    test('a fenced producer cannot write into the transaction of its successor', async () => {
      const pair = await createPair(cluster, `${client}_fenced`)
      const zombie = await start('fenced')
      await zombie.run('begin', ...writesTo(pair.places, 'zombie'), 'flush')
      const bystander = await commitEverywhere(cluster, pair, 'bystander')
      const { partitions, open } = await inspect(cluster, pair.topics)
      expect(open).toContain(`${client}-fenced`)
      expect(Object.values(partitions).map((each) => each.lastStable)).toEqual([0n, 0n, 0n, 0n, 0n])

      const successor = await start('fenced')
      const writes = writesTo(pair.places, 'successor')
      await successor.run('begin', ...writes, 'flush')
      await expectRefused(zombie, pair, 0)
      await successor.run('commit')
      await successor.kill()
      await expectOnly(
        [bystander, { producer: client, writes, outcome: 'committed' }],
        pair,
        client,
      )
    })

    test('a fenced producer cannot open a transaction in another partition', async () => {
      const pair = await createPair(cluster, `${client}_elsewhere`)
      const zombie = await start('elsewhere')
      await zombie.run('begin', ...writesTo(pair.places.slice(0, 1), 'zombie'), 'flush')
      await (await start('elsewhere')).kill()
      await expectRefused(zombie, pair, 1)
      await expectOnly([], pair, client)
    })

    test('a transaction that times out is aborted, and readers get past it', async () => {
      const pair = await createPair(cluster, `${client}_slow`)
      const reader = await startFollower(cluster, client, pair.topics)
      const first = await commitEverywhere(cluster, pair, 'first')
      const slow = await start('slow', TIMEOUT_MS)
      await slow.run('begin', ...writesTo(pair.places, 'slow'), 'flush')
      const behind = await commitEverywhere(cluster, pair, 'behind')

      // No client sends anything now, so the workers must find Kafka's abort by themselves.
      expect(check([first, behind], await reader.until(behind.writes))).toEqual({})
      await reader.kill()
      await expectNothingHangs(cluster, pair)
      await expectRefused(slow, pair, 0)
      await expectOnly([first, behind], pair, client)
    })
  })
})
