// Fills the topics of page-views.sql: ten minutes of history at once, then live until Ctrl-C.
// Usage: node config/page-views/generate.mjs [HOST:PORT]
import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import kafkajs from 'kafkajs'

const HISTORY_MS = 10 * 60_000
const VIEWS_PER_SECOND = 20
/** Less than the stream's lateness, so every view is counted. */
const DISORDER_MS = 5000
const ACCOUNTS = 200
const GUESTS = 20
const PAGES = ['/', '/', '/pricing', '/docs', '/docs/sql', '/blog', '/health']
const PLANS = ['free', 'free', 'team', 'business']
const ADDRESSES = [
  { town: 'Leeds', country: 'GB' },
  { town: 'Bristol', country: 'GB' },
  { town: 'Lyon', country: 'FR' },
  { town: 'Osaka', country: 'JP' },
  { town: 'Recife', country: 'BR' },
]

const pick = (choices) => choices[randomInt(choices.length)]

function account(id, timeMs) {
  const visitor = `visitor-${id}`
  const value = JSON.stringify({ visitor, plan: pick(PLANS), address: pick(ADDRESSES) })
  return { key: JSON.stringify({ visitor }), value, timestamp: String(timeMs) }
}

function view(timeMs) {
  const visitor = `visitor-${randomInt(ACCOUNTS + GUESTS)}`
  const viewed = timeMs - randomInt(DISORDER_MS)
  return { key: visitor, value: JSON.stringify({ viewed, visitor, page: pick(PAGES) }) }
}

async function createTopics(kafka) {
  const admin = kafka.admin()
  await admin.connect()
  const existing = await admin.listTopics()
  const missing = ['visitors', 'page_views'].filter((topic) => !existing.includes(topic))
  const topics = missing.map((topic) => ({ topic, numPartitions: 3 }))
  if (topics.length > 0) await admin.createTopics({ topics })
  await admin.disconnect()
  return missing.length > 0
}

async function generate(server) {
  const kafka = new kafkajs.Kafka({ brokers: [server], logLevel: kafkajs.logLevel.NOTHING })
  // A second run adds no history, since windows that have closed would call it late.
  const isFirstRun = await createTopics(kafka)
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })
  await producer.connect()

  let timeMs = Date.now() - (isFirstRun ? HISTORY_MS : 0)
  const accounts = Array.from({ length: ACCOUNTS }, (_, id) => account(id, timeMs - DISORDER_MS))
  if (isFirstRun) await producer.send({ topic: 'visitors', messages: accounts })
  console.log(`Sending ${VIEWS_PER_SECOND} page views a second to ${server}. Ctrl-C stops it.`)
  for (;;) {
    const [changes, views] = [[], []]
    for (; timeMs <= Date.now(); timeMs += 1000) {
      changes.push(account(randomInt(ACCOUNTS), timeMs))
      views.push(...Array.from({ length: VIEWS_PER_SECOND }, () => view(timeMs)))
    }
    if (views.length > 0) {
      await producer.send({ topic: 'visitors', messages: changes })
      await producer.send({ topic: 'page_views', messages: views })
    }
    await sleep(1000)
  }
}

const server = process.argv[2] ?? '127.0.0.1:9192'
await generate(server).catch((error) => {
  console.error(`Sending to ${server} failed: ${error.message}\nIs \`npm start\` running there?`)
  process.exit(1)
})
