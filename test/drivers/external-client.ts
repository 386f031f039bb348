// Drives Java's client, librdkafka, franz-go and Sarama, each a small program that speaks in lines.
//
// A program takes `produce|consume|commit|read TOPICS SETTING=VALUE...` and ends when its input does.
// `commit` is `consume` with a commit after each poll.
//   It reads:   SEQUENCE PARTITION CONTENT
//   It prints:  ready | joined | ack SEQUENCE OFFSET | refused SEQUENCE TEXT | error TEXT
//               | record TOPIC PARTITION OFFSET CONTENT | revoked TOPIC PARTITION
//               | committed TOPIC PARTITION OFFSET
// CONTENT is `TIMESTAMP KEY VALUE [NAME VALUE]...`, with bytes in base64 and `-` for null.
import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { cached } from '../../plugins/demo/cache.ts'
import { KAFKA_VERSION } from '../../plugins/demo/local-kafka.ts'
import { jdkProgram } from '../../plugins/demo/maven.ts'
import { Program, run } from '../../plugins/demo/programs.ts'
import { showLogOnFailure } from '../support/cleanup.ts'
import { buildGo } from '../support/go.ts'
import { fetchKafka, javaArgs } from '../support/kafka.ts'
import { fetchPython } from '../support/python.ts'
import {
  BRISK_HEARTBEAT_MS,
  type Client,
  type ClientOptions,
  type GroupOptions,
  type Listener,
  type SendSession,
} from './client.ts'
import type { Content, Header } from './records.ts'

const JAVA_SOURCE = fileURLToPath(new URL('Driver.java', import.meta.url))
const PYTHON_SOURCE = fileURLToPath(new URL('driver.py', import.meta.url))
const JAVA_COOPERATIVE_ASSIGNOR = 'org.apache.kafka.clients.consumer.CooperativeStickyAssignor'

export const externalClient: Client = {
  produce(servers, options, listener) {
    const { idempotent = true, compression = 'none' } = options
    const settings = {
      'bootstrap.servers': servers,
      acks: 'all',
      'enable.idempotence': idempotent,
      'max.in.flight.requests.per.connection': idempotent ? 5 : 1,
      'compression.type': compression,
      ...options.settings,
    }
    return launch(['produce', options.topic], { ...options, settings }, listener)
  },

  consume(servers, options, listener) {
    const settings = {
      'bootstrap.servers': servers,
      'group.id': String(options.group),
      'auto.offset.reset': 'earliest',
      ...groupSettings(options),
      ...options.settings,
    }
    const mode = options.commitsEachPoll ? 'commit' : 'consume'
    return launch([mode, options.topics.join()], { ...options, settings }, listener)
  },
}

function groupSettings(options: GroupOptions): ClientOptions['settings'] {
  const { client, protocol, cooperative, sessionTimeoutMs, commitsEachPoll } = options
  const assignor = client === 'java' ? JAVA_COOPERATIVE_ASSIGNOR : 'cooperative-sticky'
  return {
    ...(protocol === 'consumer' && { 'group.protocol': 'consumer' }),
    ...(cooperative && { 'partition.assignment.strategy': assignor }),
    ...(commitsEachPoll && { 'enable.auto.commit': false }),
    ...(sessionTimeoutMs !== undefined && {
      'session.timeout.ms': sessionTimeoutMs,
      'heartbeat.interval.ms': BRISK_HEARTBEAT_MS,
    }),
  }
}

/** Starts a driver program and waits until its client exists. */
export async function launch(
  task: readonly [mode: string, topics: string],
  options: ClientOptions,
  listener: Listener,
): Promise<SendSession> {
  const settings = Object.entries(options.settings ?? {}).map(([key, value]) => `${key}=${value}`)
  const [command, args] = await commandLine(options)
  const name = `${options.client} ${task.join(' ')}`
  const program = new DriverProgram(name, command, [...args, ...task, ...settings])
  showLogOnFailure(program)
  let isReady = false
  let isAbandoned = false
  const { stdout } = program.child
  createInterface({ input: stdout }).on('line', (line) => {
    // A killed consumer may have committed records that are still in the pipe. Its last may be cut.
    const isWholeRecord = line.startsWith('record ') && !stdout.readableEnded
    if (line === 'ready') isReady = true
    else if (!isAbandoned || isWholeRecord) report(line, listener)
  })
  const ended = program.exited.then((status) => {
    if (status === 0 || isAbandoned) return
    listener.failed(`${name} ended with status ${status}:\n${program.tail()}`)
  })
  await program.ready(() => isReady)
  return {
    send({ sequence, partition, ...content }) {
      program.child.stdin.write(`${sequence} ${partition} ${formatContent(content)}\n`)
    },
    close() {
      program.child.stdin.end()
      return ended
    },
    async abandon() {
      isAbandoned = true
      await program.stop('SIGKILL')
    },
  }
}

/** Leaves the flood of records and acknowledgements out of a failure's report. */
class DriverProgram extends Program {
  override tail(lineCount = 10): string {
    const lines = this.log.split('\n').filter((line) => !/^(ack |record |committed |$)/.test(line))
    return lines.slice(-lineCount).join('\n')
  }
}

async function commandLine({ client, version }: ClientOptions): Promise<[string, string[]]> {
  if (client === 'librdkafka') return [await fetchPython(), [PYTHON_SOURCE]]
  if (client === 'franz-go') return [await buildGo('franz'), []]
  if (client === 'sarama') return [await buildGo('sarama'), []]
  return [
    jdkProgram('java'),
    await javaArgs('Driver', [], { version, classes: await compileDriver(version) }),
  ]
}

export async function compileDriver(
  version = KAFKA_VERSION,
  source = JAVA_SOURCE,
): Promise<string> {
  const digest = createHash('sha256')
    .update(await readFile(source))
    .digest('hex')
  const classPath = await fetchKafka(version)
  return cached(`driver-${version}-${digest.slice(0, 12)}`, async (folder) => {
    const options = ['--release', '17', '-proc:none', '-cp', classPath, '-d', folder]
    await run(jdkProgram('javac'), [...options, source])
  })
}

function report(line: string, listener: Listener): void {
  const [event, ...fields] = line.split(' ')
  const [first = '', second = '', third = '', ...content] = fields
  switch (event) {
    case 'joined':
      listener.joined?.()
      break
    case 'revoked':
      listener.revoked?.(first, Number(second))
      break
    case 'committed':
      listener.committed?.(first, Number(second), BigInt(third))
      break
    case 'ack':
      listener.acknowledged?.(Number(first), BigInt(second))
      break
    case 'refused':
      listener.refused?.(Number(first), fields.slice(1).join(' '))
      break
    case 'record': {
      const place = { topic: first, partition: Number(second), offset: BigInt(third) }
      listener.received?.({ ...place, ...parseContent(content) })
      break
    }
    case 'error':
      listener.failed(fields.join(' '))
  }
}

function formatContent({ timestampMs, key, value, headers }: Content): string {
  const parts = [key, value, ...headers.flatMap((each) => [Buffer.from(each.key), each.value])]
  return [timestampMs, ...parts.map((bytes) => bytes?.toString('base64') ?? '-')].join(' ')
}

function parseContent([timestamp = '', ...fields]: readonly string[]): Content {
  const parts = fields.map((field) => (field === '-' ? null : Buffer.from(field, 'base64')))
  const headers: Header[] = []
  for (let index = 2; index < parts.length; index += 2) {
    headers.push({ key: String(parts[index]), value: parts[index + 1] ?? null })
  }
  return { timestampMs: BigInt(timestamp), key: parts[0] ?? null, value: parts[1] ?? null, headers }
}
