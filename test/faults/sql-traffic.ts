// A shop's seeded traffic: clicks out of order, and shoppers who join, move and leave.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Message } from 'kafkajs'
import { atEnd } from '../support/cleanup.ts'
import { Dice } from '../support/dice.ts'
import { type Cluster, createTopic, kafkaClient } from '../support/kafka.ts'

const PARTITIONS = { clicks: 4, shoppers: 3 }
const HOUR_MS = 3_600_000
/** Together less than the default lateness, so no row is late wherever the traffic stalls. */
const STEP_MS = 20_000
const DISORDER_MS = 35_000
/** Times are coarse, so that clicks often fall exactly on a change, or on a window's edge. */
const TICK_MS = 500
const PAUSE_MS = 100
const SHOPPERS = 120
const TOWNS = ['Ayr', 'Ayr', 'Ayr', 'Bath', 'Bath', 'Köln', "L'Aquila", '京都', null]
const GARBAGE = ['{"clicktime":', 'not JSON', '{"clicktime":"noon","joined":"noon"}']
const PATIENT = { initialRetryTime: 100, maxRetryTime: 1000, retries: 300 }

type Step = Record<keyof typeof PARTITIONS, Message[]>

export interface Traffic {
  /** Acknowledged records. One whose answer was lost may be in its topic twice. */
  readonly sent: Step
  /** Ends with clicks that are far enough ahead to close every window before them. */
  finish(): Promise<void>
}

export async function startTraffic(cluster: Cluster, seed: number): Promise<Traffic> {
  for (const [topic, partitions] of Object.entries(PARTITIONS)) {
    await createTopic(cluster, topic, { partitions })
  }
  const kafka = kafkaClient(cluster.bootstrapServers, { retry: PATIENT })
  const producer = kafka.producer({ allowAutoTopicCreation: false, retry: PATIENT })
  await producer.connect()
  const sent: Step = { clicks: [], shoppers: [] }
  const send = async (topic: keyof Step, messages: Message[]): Promise<void> => {
    await producer.send({ topic, messages })
    sent[topic].push(...messages)
  }

  const dice = new Dice(seed)
  // Within the topics' retention, and far enough back never to overtake the clock.
  let timeMs = (Math.floor(Date.now() / HOUR_MS) - 72) * HOUR_MS - 10 * 60_000
  let isWanted = true
  const flowing = (async () => {
    for (; isWanted; timeMs += STEP_MS) {
      const { shoppers, clicks } = stepAt(timeMs, dice)
      await send('shoppers', shoppers)
      await send('clicks', clicks)
      await sleep(PAUSE_MS)
    }
  })()
  // `finish` reports a failure. Without it, the test has failed already.
  flowing.catch(() => undefined)
  atEnd(() => {
    isWanted = false
    return producer.disconnect()
  })

  async function finish(): Promise<void> {
    isWanted = false
    await flowing
    const last = Array.from({ length: PARTITIONS.clicks }, (_, partition) =>
      click(timeMs + HOUR_MS, partition, 'nobody', 'test'),
    )
    await send('clicks', [...last, ...last])
  }
  return { sent, finish }
}

function stepAt(startMs: number, dice: Dice): Step {
  const within = (spanMs: number): number => dice.below(spanMs / TICK_MS) * TICK_MS
  const clicks = Array.from({ length: 50 }, () =>
    click(
      startMs + STEP_MS - TICK_MS - within(STEP_MS + DISORDER_MS),
      dice.below(PARTITIONS.clicks),
      `shopper-${dice.below(SHOPPERS + 5)}`,
      dice.oneIn(10) ? 'test' : `sku-${dice.below(1_000_000)}`,
    ),
  )
  const shoppers = Array.from({ length: 12 }, () => change(startMs + within(STEP_MS), dice))
  for (const messages of [clicks, shoppers]) {
    if (dice.oneIn(5)) dice.pick(messages).value = dice.pick(GARBAGE)
  }
  return { clicks, shoppers }
}

function click(clicktime: number, partition: number, shopper: string, sku: string): Message {
  const value = JSON.stringify({ clicktime, shopper, sku })
  return { partition, timestamp: String(clicktime), value }
}

function change(joined: number, dice: Dice): Message {
  const id = dice.below(SHOPPERS)
  const shopper = `shopper-${id}`
  const tags = Array.from({ length: dice.below(3) }, () => `tag "${dice.below(1000)}"`)
  const address = { town: dice.pick(TOWNS), state: `state-${dice.below(50)}` }
  return {
    partition: id % PARTITIONS.shoppers,
    timestamp: String(joined),
    key: JSON.stringify({ shopper }),
    value: dice.oneIn(6) ? null : JSON.stringify({ joined, shopper, tags, address }),
  }
}
