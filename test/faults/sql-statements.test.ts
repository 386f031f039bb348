// CREATE, DROP, SHOW and DESCRIBE on standalone workers, also when they race or are cut short.
import { beforeAll, describe, expect, test } from 'vitest'
import { Relations, type Stage } from '../../plugins/sql/catalog/relations.ts'
import type { TopicStatus } from '../../plugins/topics/service.ts'
import type { DatabaseLocation } from '../../runtime/sql/database.ts'
import type { Query } from '../../schemas/sql/relation.ts'
import { connectClient } from '../support/connect.ts'
import { DIALECTS, freshLocation, openDatabaseAt } from '../support/database.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, kafkaClient } from '../support/kafka.ts'
import { sqlClient } from '../support/sql.ts'
import { startWorker, type Worker } from '../support/worker.ts'

const ENDLESS = 'SELECT count(*) FROM range(1000000000000) AS t(n) WHERE n % 7 = 8'

describe.each(DIALECTS)('on %s', (dialect) => {
  let worker: Worker
  let location: DatabaseLocation
  let sql: ReturnType<typeof sqlClient>
  let connect: ReturnType<typeof connectClient>

  beforeAll(async () => {
    const { url } = await freshLocation(dialect)
    const database = url === undefined ? {} : { 'metadata.url': url }
    worker = await startWorker({ 'wal.flush.ms': 10, 'lease.ms': 3000, ...database })
    location = { url, dataDir: worker.dataDir }
    sql = sqlClient(worker)
    connect = connectClient(worker)
    await createTopic(worker, 'orders')
    await send('orders', '{"cents":5}', '{"cents":7}')
    await sql.say('CREATE STREAM orders (cents BIGINT)')
  })

  async function send(topic: string, ...values: string[]): Promise<void> {
    const producer = kafkaClient(worker.bootstrapServers).producer()
    await producer.connect()
    await producer.send({ topic, messages: values.map((value) => ({ value })) })
    await producer.disconnect()
  }

  async function refusal(text: string, status: number): Promise<string> {
    const answer = await sql.post(text)
    expect(answer.status, answer.text).toBe(status)
    return `${answer.body.message} ${answer.body.hint ?? ''}`
  }

  async function names(what: string): Promise<unknown[]> {
    return (await sql.run(`SHOW ${what}`)).map(({ name }) => name)
  }

  /** Leaves a query as a worker does that dies between two steps. */
  async function crashAt(name: string, stage: Stage, changes: Partial<Query> = {}): Promise<void> {
    await worker.kill()
    const database = await openDatabaseAt(location)
    await new Relations(database).change(name, (entries) => {
      const relation = entries.get(name)?.relation
      if (relation?.query === undefined) throw new Error(`There is no query ${name}.`)
      return { stage, relation: { ...relation, query: { ...relation.query, ...changes } } }
    })
    await database.close()
    await worker.restart()
  }

  test('declaring makes no topic, and can be shown and described', async () => {
    expect(await names('TOPICS')).toEqual(['orders'])
    expect(await names('STREAMS')).toEqual(['orders'])
    expect(await sql.run('SHOW TABLES')).toMatchObject([{ topic: 'orders' }])
    expect(await sql.run('DESCRIBE Orders')).toEqual([{ name: 'cents', type: 'BIGINT', role: '' }])
  })

  test('a refused statement says why, and leaves nothing behind', async () => {
    expect(await refusal('CREATE STREAM nowhere (n INT)', 400)).toMatch(/no topic nowhere/)
    expect(await refusal('CREATE STREAM orders (cents BIGINT)', 409)).toMatch(/already exists/)
    expect(await refusal('CREATE STREAM x AS SELECT cens FROM orders', 400)).toMatch(
      /no column "cens"/,
    )
    expect(await refusal('CREATE STREAM "a b" AS SELECT cents FROM orders', 400)).toMatch(/'topic'/)
    const ontoInput = "CREATE STREAM x WITH ('topic'='orders') AS SELECT cents FROM orders"
    expect(await refusal(ontoInput, 409)).toMatch(/belongs to the stream orders/)
    expect(await refusal('DROP STREAM order', 400)).toMatch(/Did you mean orders/)
    expect(await refusal('DROP TABLE orders', 400)).toMatch(/Use DROP STREAM orders/)
    expect(await refusal('DROP STREAM orders PURGE', 400)).toMatch(/Leave PURGE out/)
    expect(await sql.say('CREATE STREAM IF NOT EXISTS orders (n INT)')).toMatch(/already exists/)
    expect(await sql.say('DROP STREAM IF EXISTS x')).toBe('There is no stream x.')
    expect(await names('RELATIONS')).toEqual(['orders'])
    expect(await names('TOPICS')).toEqual(['orders'])
  })

  test('a script is parsed whole, and stops at its first failure', async () => {
    const declare = "CREATE STREAM again (cents INT) WITH ('topic'='orders');\n"
    expect((await sql.post(`${declare}SHOWW`)).body).toMatchObject({ line: 2, results: [] })
    const { body } = await sql.post(`${declare}  DESCRIBE agan; DROP STREAM again`)
    const results = [{ message: 'Created stream again.' }]
    expect(body).toMatchObject({ error_code: 400, line: 2, column: 12, results })
    await sql.say('DROP STREAM again')
  })

  test('DROP keeps the output unless it purges, and never takes an input away', async () => {
    const create = (name: string) => `CREATE TABLE ${name} AS SELECT cents FROM orders`
    await sql.say(`${create('kept')}; ${create('purged')}`)
    await sql.until('kept', { state: 'RUNNING', rows_read: 2, rows_written: 2, lag: 0 })
    await sql.until('purged', { rows_written: 2 })
    expect(await refusal('DROP STREAM orders', 409)).toMatch(/DROP TABLE kept; DROP TABLE purged/)

    await sql.say('DROP TABLE kept; DROP TABLE purged PURGE')
    expect(await connect.get('/connectors')).not.toContain('sql-kept')
    expect(await sql.run('SELECT sum(cents) AS n FROM kept')).toEqual([{ n: 12 }])
    expect(await refusal(create('kept'), 409)).toMatch(/written to.*'topic'/)
    expect(await names('QUERIES')).toEqual([])
    await sql.say(create('purged'))
    await sql.until('purged', { rows_written: 2 })
    expect(await sql.run('SELECT sum(cents) AS n FROM purged')).toEqual([{ n: 12 }])
    await sql.say('DROP TABLE purged PURGE')
  })

  test('of racing statements for one name, one wins', async () => {
    const answers = await Promise.all(
      [1, 2].map((n) => sql.post(`CREATE TABLE raced AS SELECT ${n} AS n FROM orders`)),
    )
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409])
    const n = answers[0]?.status === 200 ? 1 : 2
    await sql.until('raced', { rows_written: 2 })
    expect(await sql.run('SELECT n FROM raced')).toEqual([{ n }, { n }])

    const twin = 'CREATE STREAM IF NOT EXISTS twin AS SELECT cents FROM orders'
    await Promise.all([sql.say(twin), sql.say(twin)])
    await sql.until('twin', { state: 'RUNNING', rows_written: 2 })
    await sql.say('DROP TABLE raced PURGE; DROP STREAM twin PURGE')
  })

  test('repeating a statement finishes what a crash cut short', async () => {
    const create = 'CREATE TABLE halved AS SELECT cents FROM orders WHERE cents < 0'
    await sql.say(create)
    await crashAt('halved', 'creating', { outputTopicId: '', table: 'halved' })
    await sql.until('halved', { state: 'CREATING' })
    expect(await refusal(`${create} + 1`, 409)).toMatch(/half made/)
    expect(await sql.say(create)).toBe('Created table halved.')
    await sql.until('halved', { state: 'RUNNING', rows_read: 2 })
    expect(await refusal(create, 409)).toMatch(/already exists/)

    await crashAt('halved', 'dropping')
    expect(await refusal(create, 409)).toMatch(/Repeat DROP TABLE halved/)
    await sql.say('DROP TABLE halved PURGE')
    expect(await names('TOPICS')).not.toContain('halved')
  })

  test('a query is paused and restarted as a connector, and its failure is an alarm', async () => {
    const forged = { 'connector.class': 'SqlQuery' }
    await connect.expectStatus(400, 'PUT', '/connectors/sql-forged/config', forged)
    await sql.say('CREATE STREAM copied AS SELECT cents FROM orders')
    await connect.expectStatus(400, 'DELETE', '/connectors/sql-copied')
    await sql.until('copied', { rows_written: 2 })
    await connect.expectStatus(202, 'PUT', '/connectors/sql-copied/pause')
    await sql.until('copied', { state: 'PAUSED' })
    await send('orders', '{"cents":9}')
    await send('copied', '{"cents":0}')
    await sql.until('copied', { lag: 1, rows_written: 2 })

    await connect.expectStatus(202, 'PUT', '/connectors/sql-copied/resume')
    const error = expect.stringMatching(/^Partition 0 of copied .* on its connector\.$/)
    await sql.until('copied', { state: 'FAILED', error })
    const alarms = async () => (await worker.get<TopicStatus>('/topics/copied')).alarms
    await eventually(async () => expect(await alarms()).toMatchObject([{ name: 'query' }]))
    const details = await sql.run('DESCRIBE QUERY copied')
    expect(details).toContainEqual({ property: 'error', value: error })

    const remedy = { 'output.accept.end': '3' }
    await connect.expectStatus(200, 'PATCH', '/connectors/sql-copied/config', remedy)
    await sql.until('copied', { state: 'RUNNING', lag: 0, rows_written: 3 })
    await eventually(async () => expect(await alarms()).toEqual([]))
    await connect.expectStatus(204, 'POST', '/connectors/sql-copied/tasks/0/restart')
    await sql.say('DROP STREAM copied PURGE')
  })
})

test('the route is for admins, bounds its body, and stops for a client that leaves', async () => {
  const [admin, viewer] = ['a'.repeat(32), 'v'.repeat(32)]
  const worker = await startWorker({
    roles: 'compactor',
    'rest.auth.admin.tokens': `ann:${admin}`,
    'rest.auth.readonly.tokens': `vic:${viewer}`,
    'sql.statements.max': 1,
    'sql.statements.queued.max': 0,
    'sql.statement.timeout.ms': 600_000,
  })
  const statusOf = async (token: string, sql: unknown, signal?: AbortSignal): Promise<number> => {
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${token}` }
    const request = { method: 'POST', headers, body: JSON.stringify({ sql }), signal }
    return (await fetch(`${worker.url}/sql`, request)).status
  }
  expect(await statusOf('unknown', 'SHOW STREAMS')).toBe(401)
  expect(await statusOf(viewer, 'SHOW STREAMS')).toBe(403)
  expect(await statusOf(admin, 7)).toBe(400)
  expect(await statusOf(admin, ' '.repeat(300_000))).toBe(413)

  const leaving = new AbortController()
  const endless = eventually(
    async () => (await statusOf(admin, ENDLESS, leaving.signal).catch(() => 0)) === 0,
  )
  await eventually(async () => (await statusOf(admin, 'SELECT 1')) === 503)
  leaving.abort()
  await endless
  await eventually(async () => (await statusOf(admin, 'SELECT 1')) === 200)
})
