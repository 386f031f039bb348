// Three client libraries commit and abort at random, while the two workers are killed in turn.
import { afterEach, describe, expect, test } from 'vitest'
import { check, nameOf, type Seen, type Transaction } from '../drivers/transactions/checker.ts'
import { CLIENTS, type Follower, startFollower } from '../drivers/transactions/programs.ts'
import { Workload } from '../drivers/transactions/workload.ts'
import { cleanUp } from '../support/cleanup.ts'
import { startStores, startWorkers } from '../support/cluster.ts'
import { Dice } from '../support/dice.ts'
import { eventually } from '../support/eventually.ts'
import { BRISK, statusOf, untilCompacted } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { readTable } from '../support/table.ts'
import {
  commitEverywhere,
  createPair,
  expectNothingHangs,
  NEEDS,
  type Pair,
  type Rig,
  startRig,
  TRANSACTION_VERSIONS,
} from './transactions-rig.ts'

const SEED = Number(process.env.TRANSACTIONS_SEED ?? 6)
const COMMITS_PER_STEP = 8
const settings = { 'compactor.interval.ms': 3_600_000 }
const RIGS: readonly (readonly [name: string, start: () => Promise<Rig>])[] = [
  ...TRANSACTION_VERSIONS.map(
    (version) => [`in version ${version}`, () => startRig(version, settings)] as const,
  ),
  ['standalone', async () => startWorkers(await startStores(), { workers: [{}, {}], settings })],
]

/** Every client must go on committing with either worker dead, and with both alive. */
async function killInTurn(cluster: Rig, workloads: readonly Workload[]): Promise<void> {
  const progress = () => Promise.all(workloads.map((each) => each.progress(COMMITS_PER_STEP)))
  for (const workload of workloads) workload.start()
  await progress()
  for (const worker of cluster.workers) {
    await worker.kill()
    await progress()
    await worker.restart()
    await progress()
  }
  await Promise.all(workloads.map((workload) => workload.stop()))
}

function follow(cluster: Rig, { topics }: Pair): Promise<Follower[]> {
  return Promise.all(CLIENTS.map((client) => startFollower(cluster, client, topics)))
}

function byPlace(records: readonly Seen[]): Seen[] {
  return records.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b)))
}

/** The readers must also agree on offsets, and on the commits whose outcome no client learned. */
async function expectExact(readers: readonly Follower[], history: readonly Transaction[]) {
  const closing = history[history.length - 1].writes
  const views = await Promise.all(readers.map((reader) => reader.until(closing)))
  for (const [index, { name, errors }] of readers.entries()) {
    expect(check(history, views[index]), name).toEqual({})
    expect(byPlace(views[index]), name).toEqual(byPlace(views[0]))
    expect(errors, name).toEqual([])
  }
  return byPlace(views[0])
}

async function tableRecords(cluster: Rig, topic: string, count: number): Promise<Seen[]> {
  const [worker] = cluster.workers
  await eventually(async () => (await statusOf(worker, topic)).table_rows >= count)
  const { rows } = await readTable(worker, (await statusOf(worker, topic)).table, {
    s3: cluster.s3,
  })
  return rows.map((row) => ({
    topic,
    partition: Number(row._kafka_partition),
    offset: BigInt(String(row._kafka_offset)),
    label: String(row._kafka_key),
  }))
}

describe.skipIf(lacks(...NEEDS))(`random transactions from seed ${SEED}`, () => {
  afterEach(cleanUp)

  const title = 'readers and the table hold exactly what was committed, %s'
  test.each(RIGS)(title, { timeout: 1_200_000 }, async (name, start) => {
    const cluster = await start()
    const [worker] = cluster.workers
    const pair = await createPair(cluster, 'payments')
    const workloads = CLIENTS.map(
      (client, index) =>
        new Workload(cluster, client, pair.places, new Dice(SEED * CLIENTS.length + index)),
    )
    const live = await follow(cluster, pair)
    const closings: Transaction[] = []
    const history = () => [...workloads.flatMap(({ transactions }) => transactions), ...closings]

    async function runAndClose(): Promise<void> {
      await killInTurn(cluster, workloads)
      expect(workloads.flatMap(({ errors }) => errors)).toEqual([])
      await expectNothingHangs(cluster, pair)
      closings.push(await commitEverywhere(cluster, pair, `closing-${closings.length}`))
    }
    async function audit(): Promise<Seen[]> {
      const fresh = await follow(cluster, pair)
      const records = await expectExact([...live, ...fresh], history())
      await Promise.all(fresh.map((reader) => reader.kill()))
      return records
    }
    const restartAll = (changes = {}) =>
      Promise.all(cluster.workers.map((each) => each.restart(changes)))

    await runAndClose()
    await audit()
    expect((await statusOf(worker, pair.diskless)).table_rows).toBe(0)

    // Now compaction races with the transactions, the readers and the kills.
    await restartAll(BRISK)
    await runAndClose()
    await untilCompacted(worker, pair.diskless, true)
    // Empty caches, so that the fresh readers are served from Parquet.
    await restartAll()
    const records = await audit()

    const diskless = records.filter(({ topic }) => topic === pair.diskless)
    expect(await tableRecords(cluster, pair.diskless, diskless.length)).toEqual(diskless)
    await expectNothingHangs(cluster, pair)

    const count = (wanted: string) => history().filter(({ outcome }) => outcome === wanted).length
    const counts = ['committed', 'aborted', 'unknown'].map((each) => `${count(each)} ${each}`)
    console.log(`${name}: ${counts.join(', ')}; ${diskless.length} rows in the table`)
    expect(Math.min(count('aborted'), count('unknown'))).toBeGreaterThan(0)
  })
})
