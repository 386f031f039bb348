// The peers' jobs, set up for throughput: Iceberg's Connect sink, and Spark Structured Streaming.

import { readdir } from 'node:fs/promises'
import { availableParallelism } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { fetchJars, jdkProgram } from '../../../../plugins/demo/maven.ts'
import { ORDER_SCHEMA } from '../../../../plugins/demo/orders.ts'
import { Program, run } from '../../../../plugins/demo/programs.ts'
import {
  fetchSink,
  prepareStreaming,
  SPARK_VERSION,
  startSink,
  watched,
} from '../../../engines/old-jobs.ts'
import { scratchFolder } from '../../../support/cleanup.ts'
import { administer, createTopic, fetchKafka } from '../../../support/kafka.ts'
import { wholeNumberIn } from '../../../support/variables.ts'
import { SERVER_JVM } from '../sides.ts'
import type { Format } from './load.ts'
import { COMMIT_MS, NAMESPACE, type Pipeline } from './pipeline.ts'

const CONNECT_HEAP_MIB = wholeNumberIn('BENCH_CONNECT_HEAP_MIB', 1024)
/** Spark refuses a smaller one. */
const SPARK_HEAP_MIB = wholeNumberIn('BENCH_SPARK_HEAP_MIB', 1024, 450)
const TASKS = wholeNumberIn('BENCH_TASKS', Math.min(availableParallelism(), 4))

type Route = Pick<Pipeline, 'cluster' | 'topic' | 'catalogUri' | 's3'>
/** Returns once the job reads the topic. */
export type StartJob = (route: Route, format: Format) => Promise<Program>

const beside = (name: string): string => fileURLToPath(new URL(name, import.meta.url))

async function jarOf(classPath: string, prefix: string): Promise<string> {
  const name = (await readdir(dirname(classPath))).find((each) => each.startsWith(prefix))
  if (name === undefined) throw new Error(`There is no ${prefix} in ${classPath}.`)
  return join(dirname(classPath), name)
}

function s3Settings(prefix: string, { s3 }: Route): Record<string, string> {
  return {
    [`${prefix}.io-impl`]: 'org.apache.iceberg.aws.s3.S3FileIO',
    [`${prefix}.s3.endpoint`]: s3.endpoint,
    [`${prefix}.s3.path-style-access`]: 'true',
  }
}

/** What a Connect worker needs to read Avro. */
async function avroConverter(): Promise<{ classes: string; worker: Record<string, string> }> {
  const folder = await scratchFolder('converter')
  const avro = await jarOf(await fetchSink(true), 'avro-')
  const classPath = (await fetchKafka()) + delimiter + avro
  const source = beside('AvroConverter.java')
  await run(jdkProgram('javac'), ['-proc:none', '-cp', classPath, '-d', folder, source])
  return {
    classes: folder + delimiter + avro,
    worker: { 'value.converter': 'AvroConverter', 'value.converter.schema': ORDER_SCHEMA },
  }
}

export const startConnect: StartJob = async (route, format) => {
  const { cluster, topic, catalogUri } = route
  const converter = format === 'avro' ? await avroConverter() : undefined
  await createTopic(cluster, `control-${topic}`)
  const settings = {
    name: topic,
    topics: topic,
    'tasks.max': TASKS,
    'iceberg.tables': `${NAMESPACE}.${topic}`,
    'iceberg.catalog.type': 'rest',
    'iceberg.catalog.uri': catalogUri,
    ...s3Settings('iceberg.catalog', route),
    'iceberg.control.topic': `control-${topic}`,
    'iceberg.control.commit.interval-ms': COMMIT_MS,
  }
  const sink = await startSink(cluster, settings, {
    classes: converter?.classes,
    jvmFlags: [...SERVER_JVM, `-Xmx${CONNECT_HEAP_MIB}m`],
    worker: converter?.worker,
  })
  await administer(cluster, (admin) =>
    sink.ready(async () => {
      const { groups } = await admin.describeGroups([`connect-${topic}`])
      return groups[0]?.state === 'Stable' && groups[0].members.length === TASKS
    }),
  )
  return sink
}

export const startSpark: StartJob = async (route, format) => {
  const { cluster, topic, catalogUri } = route
  const { python, settings, env } = await prepareStreaming({ lake: catalogUri })
  const avro = `org.apache.spark:spark-avro_2.13:${SPARK_VERSION}`
  const classPath = [
    settings['spark.driver.extraClassPath'],
    await jarOf(await fetchSink(true), 'iceberg-aws-bundle'),
    await jarOf(await fetchJars(`spark-avro-${SPARK_VERSION}`, [avro]), 'spark-avro'),
  ]
  const folder = await scratchFolder('spark-job')
  const job = {
    bootstrapServers: cluster.bootstrapServers,
    topic,
    table: `lake.${NAMESPACE}.${topic}`,
    format,
    avroSchema: ORDER_SCHEMA,
    checkpoint: join(folder, 'checkpoint'),
    commitMs: COMMIT_MS,
    settings: {
      ...settings,
      ...s3Settings('spark.sql.catalog.lake', route),
      'spark.master': `local[${TASKS}]`,
      'spark.driver.memory': `${SPARK_HEAP_MIB}m`,
      'spark.driver.extraClassPath': classPath.join(delimiter),
      // The tests' options would turn off the optimizing compiler.
      'spark.driver.extraJavaOptions': `-Djava.io.tmpdir=${folder}`,
    },
  }
  const args = ['-B', beside('spark_orders.py'), JSON.stringify(job)]
  const spark = watched(new Program('The Spark job', python, args, { env }))
  await spark.ready(() => /^streaming$/m.test(spark.log))
  return spark
}
