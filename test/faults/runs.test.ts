// Runs over many topics: patterns, limits, failures, Ctrl-C and `kill -9`.
import { beforeAll, describe, expect, test } from 'vitest'
import { Program } from '../../plugins/demo/programs.ts'
import { connectClient } from '../support/connect.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, kafkaClient, type LocalKafka, startKafka } from '../support/kafka.ts'
import { migrate } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { MAIN, startWorker, type Worker } from '../support/worker.ts'

const LIMIT = 'mirror.bytes.per.second'
const BATCHES = 30
/** At this many bytes a second, a filled topic takes far longer than any test. */
const TRICKLE = 100

interface Status {
  readonly name: string
  readonly phase: string
  readonly settings?: Record<string, string>
  readonly run?: { readonly id: string; readonly state: string }
  readonly offsets?: readonly { readonly high_watermark: number }[]
}

describe.skipIf(lacks('kafka'))('a run', () => {
  let kafka: LocalKafka
  let worker: Worker
  let api: ReturnType<typeof connectClient>

  beforeAll(async () => {
    kafka = await startKafka()
    worker = await startWorker({
      'bootstrap.servers': kafka.bootstrapServers,
      'shell.check.interval.ms': 300,
      'run.stall.ms': 600_000,
    })
    api = connectClient(worker)
  })

  async function fill(...topics: string[]): Promise<void> {
    const producer = kafkaClient(kafka.bootstrapServers).producer()
    await producer.connect()
    for (const topic of topics) {
      await createTopic(kafka, topic, { partitions: 1 })
      const messages = [{ value: Buffer.alloc(100_000, topic) }]
      for (let sent = 0; sent < BATCHES; sent++) await producer.send({ topic, messages })
    }
    await producer.disconnect()
  }

  /** Each topic's phase, its state in the run and its rate limit. */
  function shows(expected: Record<string, string>): Promise<void> {
    return eventually(async () => {
      const lines = (await worker.get<Status[]>('/topics')).map(
        ({ name, phase, run, settings }) => [
          name,
          [phase, run?.state, settings?.[LIMIT]].filter(Boolean).join(' '),
        ],
      )
      expect(Object.fromEntries(lines)).toMatchObject(expected)
    })
  }

  test('keeps to its limits through Ctrl-C and kill -9, and a later run takes it over', async () => {
    await createTopic(kafka, 'a.0-unclean', {
      configs: { 'unclean.leader.election.enable': 'true' },
    })
    await createTopic(kafka, 'a-other')
    await fill('a.1', 'a.2', 'a.3', 'a.4')
    const limits = ['--concurrency', '2', '--bandwidth', String(2 * TRICKLE)]
    const command = new Program('migrate', process.execPath, [
      MAIN,
      'migrate',
      'a.*',
      ...limits,
      '--url',
      worker.url,
    ])
    const slow = `mirroring running ${TRICKLE}`
    await shows({
      'a.0-unclean': 'classic failed',
      'a.1': slow,
      'a.2': slow,
      'a.3': 'classic queued',
      'a-other': 'classic',
    })
    await eventually(() => expect(command.log).toMatch(/a.0-unclean failed.*an unclean election/))
    expect(await command.stop('SIGINT')).toBe(1)
    expect(command.log).toContain('The run goes on')

    await worker.kill()
    await worker.restart()
    await shows({ 'a.1': slow, 'a.2': slow, 'a.3': 'classic queued', 'a.4': 'classic queued' })
    expect((await worker.cli('status')).stdout).toMatch(/a\.3 +classic \(queued\)/)
    // The restarted worker gives the free place to the next in line.
    expect(await worker.cli('cancel', 'a.1')).toMatchObject({ status: 0 })
    await shows({ 'a.1': 'classic', 'a.2': slow, 'a.3': slow, 'a.4': 'classic queued' })

    const again = await worker.cli('migrate', '/a\\.[0234].*/', '--bandwidth', '50MB', '--json')
    expect(again.stderr).toContain('did not migrate 1 of its 4 topics: a.0-unclean.')
    expect(again.status).toBe(1)
    const moved = JSON.parse(again.stdout).filter(({ phase }: Status) => phase === 'diskless')
    expect(moved).toMatchObject(Array(3).fill({ offsets: [{ high_watermark: BATCHES }] }))
    await shows({ 'a.2': 'diskless done', 'a.3': 'diskless done', 'a.4': 'diskless done' })
  })

  test('runs to its end alone after kill -9, and gives a topic its own limit back', async () => {
    await fill('b1', 'b2', 'b3')
    await migrate(worker, 'b2', '--to', 'mirroring', '--set', `${LIMIT}=70000000`)
    await api.expectStatus(202, 'POST', '/runs', {
      topics: ['b1', 'b2', 'b3'],
      concurrency: 1,
      bandwidth: '1MB',
    })
    await eventually(async () => (await worker.get<Status>('/topics/b1')).phase !== 'classic')
    await worker.kill()
    await worker.restart()
    await shows({ b1: 'diskless done', b2: 'diskless done 70000000', b3: 'diskless done' })
    expect(await worker.get('/runs')).toEqual([])
  })

  test('starts nothing when a name, a pattern, a limit or a setting is wrong', async () => {
    await createTopic(kafka, 'c1')
    const refusals = [
      [['c*', 'absent'], 1, /no topic named absent/],
      [['c*', 'none*'], 1, /No topic matches none\*/],
      [['c*', '--concurrency', '0'], 2, /--concurrency must be a whole number/],
      [['c*', '--set', 'iceberg.mod=none'], 2, /Did you mean iceberg.mode/],
    ] as const
    for (const [args, status, message] of refusals) {
      expect(await worker.cli('migrate', ...args)).toMatchObject({
        status,
        stderr: expect.stringMatching(message),
      })
    }
    await api.expectStatus(400, 'POST', '/runs', { topics: ['c1'], dry_run: true })
    await shows({ c1: 'classic' })
  })

  test('lets a topic, or all that are queued, be taken out', async () => {
    for (const topic of ['d1', 'd2', 'd3']) await createTopic(kafka, topic)
    await api.expectStatus(202, 'PUT', '/connectors/icebridge-runs/pause')
    const { id } = await api.expectStatus(202, 'POST', '/runs', { topics: ['d1', 'd2', 'd3'] })
    await migrate(worker, 'd1', '--to', 'mirroring')
    expect(await worker.cli('cancel', 'd2')).toMatchObject({ status: 0 })
    await shows({ d1: 'mirroring', d2: 'classic', d3: 'classic queued' })
    await api.expectStatus(200, 'DELETE', `/runs/${id}`)
    await api.expectStatus(202, 'PUT', '/connectors/icebridge-runs/resume')
    await shows({ d1: 'mirroring', d2: 'classic', d3: 'classic' })
  })

  test('is declared with the same limits by a Migration connector', async () => {
    await fill('e1', 'e2')
    const config = {
      'connector.class': 'Migration',
      topics: 'e1',
      concurrency: 1,
      bandwidth: TRICKLE,
    }
    await api.expectStatus(201, 'PUT', '/connectors/e/config', config)
    await shows({ e1: `mirroring running ${TRICKLE}` })
    await api.expectStatus(200, 'PATCH', '/connectors/e/config', { topics: 'e1,e2' })
    await shows({ e1: `mirroring running ${TRICKLE}`, e2: 'classic queued' })
    await api.expectStatus(202, 'PUT', '/connectors/e/pause')
    await shows({ e1: `mirroring running ${TRICKLE}`, e2: 'classic' })
    await api.expectStatus(200, 'PATCH', '/connectors/e/config', {
      concurrency: null,
      bandwidth: null,
    })
    await api.expectStatus(202, 'PUT', '/connectors/e/resume')
    await shows({ e1: expect.stringMatching(/^diskless( done)?$/), e2: 'diskless' })
  })

  test('of a connector cuts over, but does not undo a rollback at a restart', async () => {
    await createTopic(kafka, 'g1')
    const config = { 'connector.class': 'Migration', topics: 'g1', concurrency: 1 }
    await api.expectStatus(201, 'PUT', '/connectors/g/config', config)
    await shows({ g1: 'diskless done' })
    expect(await worker.cli('rollback', 'g1')).toMatchObject({ status: 0 })
    await api.expectStatus(204, 'POST', '/connectors/g/tasks/0/restart')
    const { tasks } = await api.shows('g', 'RUNNING', 'FAILED')
    expect(tasks[0].trace).toContain('g1 was rolled back')
    await shows({ g1: 'mirroring done' })
  })

  test('goes past a topic whose cutover is stuck', async () => {
    for (const topic of ['f1', 'f2']) await createTopic(kafka, topic)
    await worker.restart({ 'run.stall.ms': 1000 })
    await api.expectStatus(202, 'PUT', '/connectors/icebridge-cutover/pause')
    const migration = migrate(worker, 'f?', '--concurrency', '1')
    await shows({ f1: 'mirroring waiting', f2: 'mirroring waiting' })
    await api.expectStatus(202, 'PUT', '/connectors/icebridge-cutover/resume')
    expect((await migration).match(/f\d is diskless/g)).toHaveLength(2)
  })
})
