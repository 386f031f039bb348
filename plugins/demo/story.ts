// What the demo does: traffic, a migration in the middle of it if there is a Kafka, and then the count.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Kafka } from 'kafkajs'
import { IcebridgeError } from '../../schemas/errors.ts'
import { kafkaClient } from './kafka-admin.ts'
import { encodeOrder, makeOrder, ORDER_SCHEMA } from './orders.ts'
import { formatCount, type Migration, type Results, SAMPLE_COLUMNS } from './report.ts'
import { bytesInFolder, bytesInKafka } from './sizes.ts'
import { type Classic, MAIN, type Run, type Stage } from './stage.ts'
import { scanTable } from './table-scan.ts'
import { tally } from './tally.ts'
import { type Received, startReader, Writer } from './traffic.ts'

const BACKLOG_RECORDS = 50_000
const BACKLOG_BATCH_SIZE = 1000
const RECORDS_AFTER_CUTOVER = 1000
const PATIENCE_MS = 120_000
const DELETION_PATIENCE_MS = 15_000

interface Status {
  readonly table: string
  readonly table_rows: number
  readonly parquet_bytes: number
}

interface Scene {
  readonly run: Run
  readonly stage: Stage
  readonly gateway: Kafka
  readonly orders: Writer
  announce(step: string): void
}

export async function playStory(
  run: Run,
  stage: Stage,
  announce: (step: string) => void,
): Promise<Results> {
  const gateway = kafkaClient(stage.worker.bootstrapServers)
  const schemaId = stage.registry.register(`${stage.orders}-value`, { schema: ORDER_SCHEMA })
  const orders = new Writer(gateway, stage.orders, (id) => encodeOrder(makeOrder(id), schemaId))

  const target = stage.kafka ? 'Kafka, through the gateway' : `the diskless topic ${stage.orders}`
  announce(`Writing ${formatCount(BACKLOG_RECORDS)} Avro orders to ${target}`)
  await orders.connect(run)
  while (orders.acknowledged.length < BACKLOG_RECORDS && !run.signal.aborted) {
    await orders.send(BACKLOG_BATCH_SIZE)
  }

  const scene = { run, stage, gateway, orders, announce }
  const { received, migration } = await (stage.kafka
    ? migrateLive(scene, stage.kafka)
    : consume(scene))
  const sent = orders.acknowledged.length
  await until(run, () => received(stage.orders).length >= sent)

  announce('Waiting for the last orders to reach Parquet and the table')
  await until(run, async () => (await statusOf(stage)).table_rows >= sent)

  announce('Reading the topic again from offset 0, now out of the table’s files')
  const replayed = await startReader(run, gateway, `${stage.group}-replay`, [stage.orders])
  await until(run, () => replayed(stage.orders).length >= sent)

  return {
    orders: tally(orders.acknowledged, received(stage.orders)),
    replay: tally(orders.acknowledged, replayed(stage.orders)),
    migration,
    ...(await measureStorage(run, stage)),
  }
}

interface Consumed {
  readonly received: Received
  readonly migration?: Migration
}

async function consume({ run, stage, gateway, announce }: Scene): Promise<Consumed> {
  announce('Reading them in a consumer group')
  return { received: await startReader(run, gateway, stage.group, [stage.orders]) }
}

async function migrateLive(scene: Scene, kafka: Classic): Promise<Consumed> {
  const { run, stage, gateway, orders, announce } = scene
  announce(`Starting a producer each for ${stage.orders} and ${kafka.clicks}, and a consumer group`)
  const clicks = new Writer(gateway, kafka.clicks, (id) => Buffer.from(`{"page":"/item/${id}"}`))
  await clicks.connect(run)
  const received = await startReader(run, gateway, stage.group, [stage.orders, kafka.clicks])
  for (const writer of [orders, clicks]) writer.goLive()
  await until(run, () => received(stage.orders).length > BACKLOG_RECORDS)

  announce(`Migrating while they run: icebridge migrate ${stage.orders}`)
  orders.longestWaitMs = 0
  await migrate(run, stage)
  const goal = orders.acknowledged.length + RECORDS_AFTER_CUTOVER
  await until(run, () => orders.acknowledged.length >= goal)
  for (const writer of [orders, clicks]) await writer.stop()
  await until(run, () => received(kafka.clicks).length >= clicks.acknowledged.length)
  const migration = {
    clicks: tally(clicks.acknowledged, received(kafka.clicks)),
    pauseMs: orders.longestWaitMs,
    kafkaBytes: await bytesInKafka(kafka.brokers, stage.orders),
  }
  return { received, migration }
}

/** Runs the very command that a user would, with its progress bar on our terminal. */
async function migrate({ signal }: Run, { worker, orders }: Stage): Promise<void> {
  const args = [MAIN, 'migrate', orders, '--yes', '--url', worker.url]
  const command = spawn(process.execPath, args, {
    stdio: ['ignore', 'inherit', 'inherit'],
    detached: true,
    signal,
  })
  const [status] = await once(command, 'exit')
  if (status === 0) return
  const message = `The migration failed. The worker's log ends with:\n${worker.program.tail(10)}`
  throw new IcebridgeError('conflict', message)
}

async function measureStorage(
  run: Run,
  stage: Stage,
): Promise<Pick<Results, 'tableName' | 'scan' | 'parquetBytes' | 'bucketBytes'>> {
  const bucket = join(stage.worker.dataDir, 'objects')
  const isWalDeleted = async (): Promise<boolean> =>
    (await bytesInFolder(join(bucket, 'wal'))) === 0
  await until(run, isWalDeleted, DELETION_PATIENCE_MS)
  const status = await statusOf(stage)
  return {
    tableName: status.table,
    scan: await scanTable(`${stage.worker.url}/iceberg`, status.table, SAMPLE_COLUMNS),
    parquetBytes: status.parquet_bytes,
    bucketBytes: await bytesInFolder(bucket),
  }
}

async function statusOf({ worker, orders }: Stage): Promise<Status> {
  const response = await fetch(`${worker.url}/topics/${orders}`)
  return (await response.json()) as Status
}

/** Gives up quietly, since the final count shows whatever did not arrive. */
async function until(
  { signal }: Run,
  isDone: () => boolean | Promise<boolean>,
  patienceMs = PATIENCE_MS,
): Promise<void> {
  const deadline = Date.now() + patienceMs
  while (!(await isDone()) && Date.now() < deadline) await sleep(200, undefined, { signal })
}
