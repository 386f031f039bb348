// Kafka's own command-line tools against a standalone worker.
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { readTopic, startConsumer } from '../drivers/consumer.ts'
import { produce } from '../drivers/producer.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { administer, createTopic, kafkaTool } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { committedOffsets } from './members.ts'

type Tool = Parameters<typeof kafkaTool>[0]

let worker: Worker

function attempt(name: Tool, args: string, input?: string): ReturnType<typeof kafkaTool> {
  const words = ['--bootstrap-server', worker.bootstrapServers, ...args.split(' ')]
  return kafkaTool(name, words, { input })
}

/** The tool's output. Some tools print a failure and still end with status 0. */
async function run(name: Tool, args: string, input?: string): Promise<string> {
  const { status, stdout, stderr } = await attempt(name, args, input)
  expect(status, stdout + stderr).toBe(0)
  expect(stdout + stderr).not.toMatch(/Exception|ERROR|Error/)
  return stdout
}

function linesOf(output: string): string[] {
  return output
    .split('\n')
    .map((line) => line.trim().replace(/\s+/g, ' '))
    .filter(Boolean)
}

/** Record N goes to partition N % 2, with N seconds as its timestamp's distance from `startMs`. */
async function fill(topic: string, count: number, startMs = Date.now()): Promise<void> {
  const record = (sequence: number) => ({ timestampMs: BigInt(startMs + sequence * 1000) })
  const { errors } = await produce(worker, { client: 'kafkajs', topic, count, record })
  expect(errors).toEqual([])
}

describe.skipIf(lacks('kafka'))("Kafka's tools on a standalone worker", () => {
  beforeAll(async () => {
    worker = await startWorker({ 'group.initial.rebalance.delay.ms': 0 })
  })

  test.concurrent('create, list, describe, alter and delete a topic', async () => {
    const create = '--create --topic orders --partitions 2 --config retention.ms=86400000'
    expect(await run('topics', create)).toContain('Created topic orders.')
    const again = await attempt('topics', create)
    expect(again.status).toBe(1)
    expect(again.stdout).toContain("Topic 'orders' already exists")
    expect(linesOf(await run('topics', '--list'))).toContain('orders')

    await run('topics', '--alter --topic orders --partitions 3')
    const [summary, ...partitions] = linesOf(await run('topics', '--describe --topic orders'))
    expect(summary).toMatch(
      /^Topic: orders TopicId: \S{22} PartitionCount: 3 .*retention.ms=86400000/,
    )
    expect(partitions.map((line) => line.match(/Partition: (\d) Leader: \d/)?.[1])).toEqual([
      '0',
      '1',
      '2',
    ])

    await run('topics', '--delete --topic orders')
    expect(await administer(worker, (admin) => admin.listTopics())).not.toContain('orders')
  })

  test.concurrent('change and describe configs', async () => {
    await createTopic(worker, 'tuned', { configs: { 'retention.bytes': '1000000' } })
    const topic = '--entity-type topics --entity-name tuned'
    const changes = '--add-config max.message.bytes=500 --delete-config retention.bytes'
    await run('configs', `${topic} --alter ${changes}`)
    const own = await run('configs', `${topic} --describe`)
    expect(own).toContain('max.message.bytes=500 sensitive=false')
    expect(own).not.toContain('retention.bytes')
    expect(await run('configs', `${topic} --describe --all`)).toContain('retention.bytes=-1 ')
    expect(await run('configs', '--entity-type brokers --describe --all')).toContain(
      'num.partitions=1 ',
    )

    const record = () => ({ value: Buffer.alloc(600) })
    const { errors } = await produce(worker, {
      client: 'kafkajs',
      topic: 'tuned',
      count: 1,
      record,
    })
    expect(errors).toEqual([expect.stringContaining('larger than the max message size')])
  })

  test.concurrent('produce to a new topic from the console, and consume it in a group', async () => {
    const lines = ['ann\t{"total":1}', 'bob\t{"total":2}', 'ann\t{"total":3}']
    await run(
      'console-producer',
      '--topic typed --reader-property parse.key=true',
      lines.join('\n'),
    )
    const consume =
      '--topic typed --group console --from-beginning --formatter-property print.key=true'
    expect(await run('console-consumer', `${consume} --max-messages 2`)).toBe(
      `${lines[0]}\n${lines[1]}\n`,
    )
    expect(await run('console-consumer', `${consume} --max-messages 1`)).toBe(`${lines[2]}\n`)
  })

  test.concurrent('list, describe, reset and delete a group', async () => {
    await createTopic(worker, 'bills', { partitions: 2 })
    await fill('bills', 10)
    const groups = (args: string) => run('consumer-groups', args).then(linesOf)
    const stored = () => administer(worker, (admin) => committedOffsets(admin, 'billing', 'bills'))
    const member = await startConsumer(worker, {
      client: 'java',
      group: 'billing',
      topics: ['bills'],
      commitsEachPoll: true,
      settings: { 'client.id': 'biller' },
    })
    await expect.poll(stored, { timeout: 90_000 }).toEqual([5n, 5n])
    expect(await groups('--list --state stable')).toContain('billing Stable')
    expect(await groups('--describe --group billing')).toContainEqual(
      expect.stringMatching(/^billing bills 1 5 5 0 biller-\S+ \/127.0.0.1 biller$/),
    )
    const refused = await attempt('consumer-groups', '--delete --group billing')
    expect(refused.stdout + refused.stderr).toContain('GroupNotEmptyException')
    await member.stop()

    await fill('bills', 4)
    await groups('--reset-offsets --group billing --topic bills:0 --shift-by -2 --execute')
    expect(await groups('--describe --group billing')).toEqual(
      expect.arrayContaining(['billing bills 0 3 7 4 - - -', 'billing bills 1 5 7 2 - - -']),
    )
    await groups('--reset-offsets --group billing --all-topics --to-earliest --execute')
    expect(await stored()).toEqual([0n, 0n])
    await groups('--delete-offsets --group billing --topic bills:1')
    expect(await stored()).toEqual([0n, -1n])
    await groups('--delete --group billing')
    expect(await stored()).toEqual([-1n, -1n])
    expect(await groups('--list')).not.toContain('billing')
  })

  test.concurrent('get offsets, and delete records', async () => {
    const startMs = Date.now() - 60_000
    await createTopic(worker, 'clicks', { partitions: 2 })
    await fill('clicks', 10, startMs)
    const offsetsAt = (time: string | number) =>
      run('get-offsets', `--topic clicks --time ${time}`).then(linesOf)
    expect(await offsetsAt('latest')).toEqual(['clicks:0:5', 'clicks:1:5'])
    expect(await offsetsAt(startMs + 5000)).toEqual(['clicks:0:3', 'clicks:1:2'])

    const file = join(await scratchFolder(), 'offsets.json')
    const partitions = [{ topic: 'clicks', partition: 0, offset: 3 }]
    await writeFile(file, JSON.stringify({ version: 1, partitions }))
    expect(await run('delete-records', `--offset-json-file ${file}`)).toContain('low_watermark: 3')
    expect(await offsetsAt('earliest')).toEqual(['clicks:0:3', 'clicks:1:0'])
    const left = await readTopic(worker, 'clicks', { client: 'java' })
    expect(left.map(({ offset }) => Number(offset))).toEqual([3, 4, 0, 1, 2, 3, 4])
  })
})
