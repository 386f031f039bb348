// From a producer to a queryable table: Icebridge beside Kafka with the Connect sink or with Spark.
// BENCH_PIPELINES and BENCH_FORMATS choose some. A heap sustains the load if the producer keeps its
// rate and the table lags by about one commit interval.
import { ORDER_SCHEMA } from '../../plugins/demo/orders.ts'
import { cleanUp, logTails } from '../support/cleanup.ts'
import { createTopic } from '../support/kafka.ts'
import { startRegistry } from '../support/registry.ts'
import type { BenchRow } from './run.ts'
import { PARTITIONS, ratio } from './versus/rounds.ts'
import { startIcebridge } from './versus/sides.ts'
import { startConnect, startSpark } from './versus/table/jobs.ts'
import { FORMATS, type Format, writeBatch } from './versus/table/load.ts'
import { type Measured, measure } from './versus/table/measure.ts'
import { type StartPeer, startPeerServers } from './versus/table/peers.ts'
import { COMMIT_MS, type Pipeline } from './versus/table/pipeline.ts'

const PIPELINES = ['icebridge', 'connect', 'spark'] as const
const JOBS = { connect: startConnect, spark: startSpark }

interface Run {
  readonly format: Format
  readonly pipeline: (typeof PIPELINES)[number]
  /** Absent if the run failed. */
  readonly figures: Measured | undefined
}

function chosen<Name extends string>(variable: string, all: readonly Name[]): Name[] {
  const names = process.env[variable]?.split(',').map((name) => name.trim().toLowerCase()) ?? all
  if (names.every((name) => all.includes(name as Name))) {
    return all.filter((name) => names.includes(name))
  }
  throw new Error(`${variable} is "${process.env[variable]}". Give some of ${all.join(',')}.`)
}

async function startOurs(topic: string, registryUrl: string): Promise<Pipeline> {
  const { worker, s3, bucket, pids } = await startIcebridge({
    'schema.registry.url': registryUrl,
    'compactor.interval.ms': COMMIT_MS,
  })
  await createTopic(worker, topic, { partitions: PARTITIONS })
  return {
    cluster: worker,
    topic,
    catalogUri: `${worker.url}/iceberg`,
    s3,
    bucket,
    pids: { brokers: [], writer: pids.worker, store: pids.store, metadata: pids.database },
    replicaBytes: async () => 0,
    stop: cleanUp,
  }
}

/** A failure, such as that of too small a heap, must not cost the other runs their figures. */
async function attempt(
  format: Format,
  start: (registryUrl: string) => Promise<Pipeline>,
): Promise<Measured | undefined> {
  let pipeline: Pipeline | undefined
  try {
    const registry = await startRegistry()
    const schemaId = registry.register('orders-value', { schema: ORDER_SCHEMA })
    pipeline = await start(registry.url)
    return await measure(pipeline, (round) => writeBatch(round, format, schemaId))
  } catch (error) {
    console.error(logTails(), error)
    process.exitCode = 1
    return undefined
  } finally {
    await pipeline?.stop()
  }
}

/** Icebridge's figures over those of the peer that does better in each. */
function comparison(runs: readonly Run[]): BenchRow[] {
  const [ours, ...peers] = runs.flatMap(({ figures }) => figures ?? [])
  if (ours === undefined || peers.length < PIPELINES.length - 1) return []
  const against = (name: keyof Measured, best: (...values: number[]) => number): BenchRow => ({
    [name]: ratio(ours[name], best(...peers.map((figures) => figures[name]))),
  })
  return [
    {
      format: runs[0]?.format,
      pipeline: 'icebridge / better peer',
      ...against('records per CPU-s', Math.max),
      ...against('peak PSS MiB', Math.min),
      ...against('stored B/record', Math.min),
    },
  ]
}

export default async function versusTable(): Promise<BenchRow[]> {
  if (process.platform !== 'linux') return []
  const formats = chosen('BENCH_FORMATS', FORMATS)
  const runs: Run[] = []
  let peerServers: Promise<StartPeer> | undefined
  for (const pipeline of chosen('BENCH_PIPELINES', PIPELINES)) {
    for (const format of formats) {
      const topic = `${pipeline}_${format}`
      const figures = await attempt(format, async (registryUrl) => {
        if (pipeline === 'icebridge') return startOurs(topic, registryUrl)
        peerServers ??= startPeerServers()
        return (await peerServers)(topic, format, JOBS[pipeline])
      })
      runs.push({ format, pipeline, figures })
      console.error(`${pipeline}, ${format}: ${JSON.stringify(figures) ?? 'failed'}`)
    }
  }
  return formats.flatMap((format) => {
    const alike = runs.filter((run) => run.format === format)
    const rows = alike.map(({ figures, ...run }) => ({ ...run, ...(figures ?? { failed: true }) }))
    return [...rows, ...comparison(alike)]
  })
}
