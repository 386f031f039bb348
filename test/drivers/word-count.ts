// Runs the Kafka Streams application of WordCount.java, feeds it, and judges its counts.
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'
import { KAFKA_VERSION } from '../../plugins/demo/local-kafka.ts'
import { fetchJars, jdkProgram } from '../../plugins/demo/maven.ts'
import { Program } from '../../plugins/demo/programs.ts'
import { atEnd, scratchFolder, showLogOnFailure } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { type Cluster, javaArgs } from '../support/kafka.ts'
import { type Consumer, startConsumer } from './consumer.ts'
import { type Producer, startProducer } from './producer.ts'
import type { StoredRecord } from './records.ts'

const SOURCE = fileURLToPath(new URL('WordCount.java', import.meta.url))

export const TOPICS = {
  input: 'lines',
  changelog: 'counter-counts-changelog',
  repartition: 'counter-words-repartition',
  output: 'totals',
}

export class WordCount extends Program {
  /** What ended a thread of the application. */
  get errors(): string[] {
    return this.log.match(/^error .*/gm) ?? []
  }

  /** How many records it has read from its changelog. */
  get restored(): number {
    const counts = [...this.log.matchAll(/^restored (\d+)/gm)]
    return counts.reduce((sum, [, count]) => sum + Number(count), 0)
  }
}

/** Starts an instance with an empty state folder, and waits until it runs. */
export async function startWordCount({ bootstrapServers }: Cluster): Promise<WordCount> {
  const settings = Object.entries({
    'bootstrap.servers': bootstrapServers,
    'application.id': 'counter',
    'processing.guarantee': 'exactly_once_v2',
    'state.dir': await scratchFolder('streams'),
    'statestore.cache.max.bytes': 0,
    'num.stream.threads': 2,
    'repartition.purge.interval.ms': 1000,
    'session.timeout.ms': 10_000,
    'transaction.timeout.ms': 30_000,
  }).map((setting) => setting.join('='))
  const classes = await fetchJars(`kafka-streams-${KAFKA_VERSION}`, [
    `org.apache.kafka:kafka-streams:${KAFKA_VERSION}`,
  ])
  const args = await javaArgs(SOURCE, [TOPICS.input, TOPICS.output, ...settings], { classes })
  const program = new WordCount('Kafka Streams', jdkProgram('java'), args)
  showLogOnFailure(program)
  atEnd(() => program.stop('SIGKILL'))
  await program.ready(() => program.log.includes('state RUNNING'))
  return program
}

/** Lines of a frequent word and a rarer one. */
export function startLines(cluster: Cluster): Promise<Producer> {
  return startProducer(cluster, {
    client: 'librdkafka',
    topic: TOPICS.input,
    recordsPerSecond: 50,
    record: (sequence) => ({ value: Buffer.from(`often-${sequence % 7} rare-${sequence % 211}`) }),
  })
}

export function startTotals(cluster: Cluster): Promise<Consumer> {
  const settings = { 'isolation.level': 'read_committed' }
  return startConsumer(cluster, { client: 'librdkafka', topics: [TOPICS.output], settings })
}

/** Waits until every line that has been sent so far is counted. */
export async function untilCounted(lines: Producer, totals: Consumer, app: WordCount) {
  await lines.progress()
  const wordCount = lines.sent.length * 2
  await eventually(() => app.errors.length > 0 || totals.received.length >= wordCount)
  expect(app.errors).toEqual([])
}

/** Each word's counts must be 1, 2, 3 and so on, up to the number of times that it was sent. */
export function expectExact(
  lines: Producer,
  totals: readonly Pick<StoredRecord, 'key' | 'value'>[],
) {
  const due: Record<string, number[]> = {}
  for (const word of lines.sent.flatMap(({ value }) => String(value).split(' '))) {
    due[word] = [...(due[word] ?? []), (due[word]?.length ?? 0) + 1]
  }
  const found: Record<string, number[]> = {}
  for (const { key, value } of totals) {
    found[String(key)] = [...(found[String(key)] ?? []), JSON.parse(String(value)).count]
  }
  expect(found).toEqual(due)
}
