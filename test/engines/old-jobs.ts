// The jobs that teams run before Icebridge: Spark Structured Streaming, and Iceberg's Connect sink.
import { readdir, writeFile } from 'node:fs/promises'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { fetchJars, jdkProgram } from '../../plugins/demo/maven.ts'
import { LOOPBACK, reservePorts } from '../../plugins/demo/ports.ts'
import { Program } from '../../plugins/demo/programs.ts'
import { AWS_ENV } from '../support/aws.ts'
import { atEnd, scratchFolder, showLogOnFailure } from '../support/cleanup.ts'
import { type Cluster, javaArgs, type ToolOptions } from '../support/kafka.ts'
import { prepareSpark } from './spark.ts'

export const SPARK_VERSION = '4.1.4'
const SINK_VERSION = '1.12.0'
/** Spark has the connector's other dependencies, in other versions. */
const CONNECTOR_JARS = /^(spark-sql-kafka|spark-token-provider|kafka-clients|commons-pool2)/

type Properties = Readonly<Record<string, string | number | boolean>>

export interface SparkJob {
  readonly catalogUri: string
  readonly checkpoint: string
  /** How long a payment with `stall` holds up its batch. */
  readonly stallMs: number
  /** Run first. The first row of each is logged after "answer". */
  readonly queries: readonly string[]
}

export function watched(program: Program): Program {
  showLogOnFailure(program)
  atEnd(() => kill(program))
  return program
}

/** `kill -9` of a job with all its processes, such as the JVM behind PySpark. */
export async function kill({ child, running, exited }: Program): Promise<void> {
  if (running && child.pid !== undefined) process.kill(-child.pid, 'SIGKILL')
  await exited
}

/** Like `prepareSpark`, with Spark's Kafka source, and the environment of a job. */
export async function prepareStreaming(catalogs: Readonly<Record<string, string>>) {
  const { python, settings } = await prepareSpark(catalogs)
  const connector = `org.apache.spark:spark-sql-kafka-0-10_2.13:${SPARK_VERSION}`
  const folder = dirname(await fetchJars(`spark-kafka-${SPARK_VERSION}`, [connector]))
  for (const jar of (await readdir(folder)).filter((name) => CONNECTOR_JARS.test(name))) {
    settings['spark.driver.extraClassPath'] += delimiter + join(folder, jar)
  }
  const env = { ...AWS_ENV, TZ: 'UTC', SPARK_LOCAL_IP: LOOPBACK, PYSPARK_PYTHON: python }
  return { python, settings, env }
}

export async function startSparkJob(
  { bootstrapServers }: Cluster,
  job: SparkJob,
): Promise<Program> {
  const { python, settings, env } = await prepareStreaming({ lake: job.catalogUri })
  const script = fileURLToPath(new URL('spark_stream.py', import.meta.url))
  const args = ['-B', script, JSON.stringify({ ...job, bootstrapServers, settings })]
  return watched(new Program('The Spark job', python, args, { env }))
}

/** Runs a job that knows nothing of the tests, with the settings that `spark-submit` would give it. */
export async function submitToSpark(script: string, args: readonly string[]): Promise<Program> {
  const { python, settings, env } = await prepareStreaming({})
  const options = Object.entries(settings).map(([key, value]) => `--conf "${key}=${value}"`)
  const submitted = { ...env, PYSPARK_SUBMIT_ARGS: `${options.join(' ')} pyspark-shell` }
  return watched(new Program('The Spark job', python, ['-Bu', script, ...args], { env: submitted }))
}

/** The class path of the sink's plugin. Amazon's SDK is large, so only tables on S3 get it. */
export function fetchSink(isOnS3: boolean): Promise<string> {
  const modules = ['kafka-connect', 'parquet', 'orc', ...(isOnS3 ? ['aws', 'aws-bundle'] : [])]
  return fetchJars(`iceberg-connect-${isOnS3 ? 's3-' : ''}${SINK_VERSION}`, [
    ...modules.map((name) => `org.apache.iceberg:iceberg-${name}:${SINK_VERSION}`),
    'org.apache.hadoop:hadoop-client-runtime:3.4.1',
  ])
}

/** Runs a standalone Connect worker with one Iceberg sink, by default of JSON records. */
export async function startSink(
  { bootstrapServers }: Cluster,
  settings: Properties,
  { worker, ...java }: ToolOptions & { readonly worker?: Properties } = {},
): Promise<Program> {
  const jars = await fetchSink('iceberg.catalog.s3.endpoint' in settings)
  const folder = await scratchFolder('connect')
  const ports = await reservePorts()
  atEnd(ports.release)
  const files = {
    worker: {
      'bootstrap.servers': bootstrapServers,
      listeners: `http://${LOOPBACK}:${ports.first}`,
      'plugin.path': dirname(dirname(jars)),
      'plugin.discovery': 'service_load',
      'offset.storage.file.filename': join(folder, 'offsets'),
      'offset.flush.interval.ms': 1000,
      'key.converter': 'org.apache.kafka.connect.storage.StringConverter',
      'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
      'value.converter.schemas.enable': false,
      'consumer.session.timeout.ms': 15_000,
      ...worker,
    },
    sink: {
      'connector.class': 'org.apache.iceberg.connect.IcebergSinkConnector',
      'iceberg.kafka.bootstrap.servers': bootstrapServers,
      'iceberg.kafka.session.timeout.ms': 15_000,
      ...settings,
    },
  }
  const paths = Object.entries(files).map(async ([name, entries]) => {
    const path = join(folder, `${name}.properties`)
    await writeFile(
      path,
      Object.entries(entries).map(([key, value]) => `${key}=${value}\n`),
    )
    return path
  })
  const args = await javaArgs(
    'org.apache.kafka.connect.cli.ConnectStandalone',
    await Promise.all(paths),
    java,
  )
  return watched(new Program('Kafka Connect', jdkProgram('java'), args, { env: AWS_ENV }))
}
