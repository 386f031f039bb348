// Drives the transactional programs of Java, librdkafka and franz-go, which speak in lines.
//
// `transact SERVERS TRANSACTIONAL-ID TIMEOUT-MS` answers each command with `ok` or `failed TEXT`.
// `follow SERVERS CLIENT-ID TOPIC...` reads committed records from the start, for ever, and prints
//   `record TOPIC PARTITION OFFSET LABEL` or `failed TEXT`.
// `inspect SERVERS CLIENT-ID TOPIC...`, in franz-go alone, prints
//   `partition TOPIC PARTITION LAST-STABLE HIGH-WATERMARK` and `open TRANSACTIONAL-ID`.
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { KAFKA_VERSION } from '../../../plugins/demo/local-kafka.ts'
import { jdkProgram } from '../../../plugins/demo/maven.ts'
import { Program, run } from '../../../plugins/demo/programs.ts'
import { atEnd, showLogOnFailure } from '../../support/cleanup.ts'
import { eventually } from '../../support/eventually.ts'
import { buildGo } from '../../support/go.ts'
import { type Cluster, javaArgs } from '../../support/kafka.ts'
import { fetchPython } from '../../support/python.ts'
import { compileDriver } from '../external-client.ts'
import { nameOf, type Seen, type Write } from './checker.ts'

export const CLIENTS = ['java', 'librdkafka', 'franz-go'] as const
export type ClientName = (typeof CLIENTS)[number]

const GO_PROGRAM = 'franz-transactions'
const beside = (name: string): string => fileURLToPath(new URL(name, import.meta.url))

/** `init` drops the client as a crash would, and starts another with the same transactional id. */
export type Command = 'init' | 'begin' | 'flush' | 'commit' | 'abort' | Write

export interface Transactor {
  /** Runs the commands in turn, and rejects with the client's words at the first that fails. */
  run(...commands: readonly Command[]): Promise<void>
  kill(): Promise<unknown>
}

export interface Follower {
  readonly name: string
  /** Every error that reached the application. */
  readonly errors: readonly string[]
  /** Waits for these records, and returns all that have come, in their order of arrival. */
  until(writes: readonly Write[]): Promise<Seen[]>
  kill(): Promise<unknown>
}

export interface Inspection {
  /** By `TOPIC-PARTITION`. */
  readonly partitions: Record<string, { lastStable: bigint; highWatermark: bigint }>
  /** The ids of the transactions that the coordinators have not finished. */
  readonly open: string[]
}

export async function startTransactor(
  cluster: Cluster,
  client: ClientName,
  transactionalId: string,
  timeoutMs = 300_000,
): Promise<Transactor> {
  const args = [transactionalId, String(timeoutMs)]
  const { program, lines } = await launch(client, 'transact', cluster, args)
  const answers = lines[Symbol.asyncIterator]()
  return {
    async run(...commands) {
      for (const each of commands) {
        const line =
          typeof each === 'string' ? each : `send ${each.topic} ${each.partition} ${each.label}`
        program.child.stdin.write(`${line}\n`)
        const { value = 'ended the program' } = await answers.next()
        if (value !== 'ok') throw new Error(`${transactionalId}: ${line} ${value}`)
      }
    },
    kill: () => program.stop('SIGKILL'),
  }
}

export async function startFollower(
  cluster: Cluster,
  client: ClientName,
  topics: readonly string[],
): Promise<Follower> {
  const name = `${client}-reader`
  const { program, lines } = await launch(client, 'follow', cluster, [name, ...topics])
  const seen: Seen[] = []
  const errors: string[] = []
  lines.on('line', (line) => {
    const [event, topic = '', partition, offset = '', label = ''] = line.split(' ')
    if (event !== 'record') errors.push(line)
    else seen.push({ topic, partition: Number(partition), offset: BigInt(offset), label })
  })
  const until = (writes: readonly Write[]): Promise<Seen[]> =>
    eventually(() => {
      const missing = writes.find((write) => !seen.some(({ label }) => label === write.label))
      if (missing === undefined) return [...seen]
      const lastError = errors.at(-1) ?? 'none'
      throw new Error(`${name} lacks ${missing.label} in ${nameOf(missing)}. Error: ${lastError}`)
    })
  return { name, errors, until, kill: () => program.stop('SIGKILL') }
}

export async function inspect(cluster: Cluster, topics: readonly string[]): Promise<Inspection> {
  const args = ['inspect', cluster.bootstrapServers, 'inspector', ...topics]
  const inspection: Inspection = { partitions: {}, open: [] }
  for (const line of (await run(await buildGo(GO_PROGRAM), args)).split('\n')) {
    const [event, name = '', partition, lastStable = '', highWatermark = ''] = line.split(' ')
    if (event === 'open') inspection.open.push(name)
    if (event !== 'partition') continue
    const offsets = { lastStable: BigInt(lastStable), highWatermark: BigInt(highWatermark) }
    inspection.partitions[`${name}-${partition}`] = offsets
  }
  return inspection
}

/** Leaves the flood of answers and records out of a failure's report. */
class QuietProgram extends Program {
  override tail(lineCount = 3): string {
    const complaints = this.log.match(/^(?!ok$|record ).+/gm) ?? []
    return complaints.slice(-lineCount).join('\n')
  }
}

async function launch(client: ClientName, mode: string, cluster: Cluster, rest: readonly string[]) {
  const [command, args] = await commandLine(client)
  const task = [mode, cluster.bootstrapServers, ...rest]
  const program = new QuietProgram(`${client} ${mode} ${rest[0]}`, command, [...args, ...task])
  showLogOnFailure(program)
  atEnd(() => program.stop('SIGKILL'))
  return { program, lines: createInterface({ input: program.child.stdout }) }
}

async function commandLine(client: ClientName): Promise<[string, string[]]> {
  if (client === 'franz-go') return [await buildGo(GO_PROGRAM), []]
  if (client === 'librdkafka') return [await fetchPython(), [beside('transactor.py')]]
  const classes = await compileDriver(KAFKA_VERSION, beside('Transactor.java'))
  return [jdkProgram('java'), await javaArgs('Transactor', [], { classes })]
}
