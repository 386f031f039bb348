// Runs the demo from its first check to its last cleanup.
import { once } from 'node:events'
import { IcebridgeError, messageOf } from '../../schemas/errors.ts'
import { fetchKafka, isKafkaFetched, KAFKA_VERSION, kafkaProblem } from './local-kafka.ts'
import { describeQuery, describeResults, describeStage, type Results } from './report.ts'
import { type Run, type Stage, setStage, setStandaloneStage } from './stage.ts'
import { playStory } from './story.ts'
import { isFlawless } from './tally.ts'

export interface DemoOptions {
  readonly bootstrapServer?: string
  readonly standalone?: boolean
  readonly keep?: boolean
}

const ADDRESS = /^\s*[^\s:/]+:\d{1,5}\s*$/

export async function runDemo(given: DemoOptions): Promise<void> {
  if (given.bootstrapServer !== undefined) checkAddresses(given.bootstrapServer)
  const startsKafka = given.bootstrapServer === undefined && !given.standalone
  const problem = startsKafka ? kafkaProblem() : undefined
  if (startsKafka && problem === undefined) await prepareKafka()
  const options = problem === undefined ? given : { ...given, standalone: true }

  const interrupted = new AbortController()
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupted.abort())
  const cleanups: (() => unknown)[] = []
  try {
    await perform(
      { signal: interrupted.signal, defer: (each) => cleanups.push(each) },
      options,
      problem,
    )
  } catch (error) {
    if (!interrupted.signal.aborted) throw error
    throw new IcebridgeError('conflict', 'The demo was interrupted.')
  } finally {
    for (const cleanup of cleanups.reverse()) {
      try {
        await cleanup()
      } catch (error) {
        process.stderr.write(`warning: ${messageOf(error)}\n`)
      }
    }
  }
}

/** `problem` says why Kafka cannot run here. */
async function perform(run: Run, options: DemoOptions, problem: string | undefined): Promise<void> {
  const announce = (step: string): void => {
    run.signal.throwIfAborted()
    print(`> ${step}`)
  }
  const stage = await startStage(run, options, announce)
  const results = await playStory(run, stage, announce)
  print(`\n${describeResults(results)}\n\n${describeQuery(stage, results.tableName)}\n`)

  if (problem !== undefined) {
    print(`To see a topic migrate out of Kafka too, run the demo again with Kafka. ${problem}`)
    print('Or use a Kafka of your own: icebridge demo --bootstrap-server HOST:PORT\n')
  }
  if (options.keep) {
    print(`Still running, until you press Ctrl-C:\n\n${describeStage(stage)}\n`)
    if (!run.signal.aborted) await once(run.signal, 'abort')
  } else {
    print('That catalog ends with the demo. To try it, add --keep (npm run demo -- --keep).')
  }
  if (!addsUp(results)) {
    const logTail = stage.worker.program.tail(10)
    throw new IcebridgeError(
      'corrupt',
      `The counts differ. The worker's log ends with:\n${logTail}`,
    )
  }
}

function startStage(
  run: Run,
  { bootstrapServer, standalone }: DemoOptions,
  announce: (step: string) => void,
): Promise<Stage> {
  if (standalone) {
    announce('Starting Icebridge standalone, with no Kafka behind it')
    return setStandaloneStage(run)
  }
  announce(
    bootstrapServer === undefined
      ? `Starting Apache Kafka ${KAFKA_VERSION}, and Icebridge in front of it`
      : `Starting Icebridge in front of ${bootstrapServer}, with two scratch topics`,
  )
  return setStage(run, bootstrapServer)
}

async function prepareKafka(): Promise<void> {
  if (isKafkaFetched()) return
  print(`> Fetching Apache Kafka ${KAFKA_VERSION} with Maven. This happens only once.`)
  await fetchKafka()
}

function checkAddresses(addresses: string): void {
  if (addresses.split(',').every((address) => ADDRESS.test(address))) return
  const message = `--bootstrap-server must be HOST:PORT, as in localhost:9092, not "${addresses}".`
  throw new IcebridgeError('invalid', message)
}

function addsUp({ orders, migration, replay, scan }: Results): boolean {
  const tallies = [orders, replay, ...(migration ? [migration.clicks] : [])]
  return tallies.every(isFlawless) && scan.rowCount === orders.sent
}

function print(text: string): void {
  process.stdout.write(`${text}\n`)
}
