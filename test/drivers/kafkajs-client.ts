// Drives KafkaJS, inside the test's own process.
import kafkajs, { type IHeaders, type KafkaMessage, type Message, type Producer } from 'kafkajs'
import { messageOf } from '../../schemas/errors.ts'
import { kafkaClient } from '../support/kafka.ts'
import { BRISK_HEARTBEAT_MS, type Client, type Listener, type SendOptions } from './client.ts'
import type { Content, SentRecord } from './records.ts'

const MAX_RECORDS_PER_SEND = 200

// KafkaJS's default of five tries lasts a few seconds. Java and librdkafka go on for minutes.
const PATIENT = { initialRetryTime: 100, maxRetryTime: 1000, retries: 120 }

export const kafkajsClient: Client = {
  async produce(servers, options, listener) {
    const producer = kafkaClient(servers, { retry: PATIENT, ...options.kafkajs }).producer({
      idempotent: options.idempotent ?? true,
      maxInFlightRequests: 1,
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      retry: PATIENT,
    })
    await producer.connect()
    const waiting: SentRecord[] = []
    let sending = Promise.resolve()
    const sendWaiting = (): Promise<void> =>
      sendBatch(producer, options, waiting.splice(0, MAX_RECORDS_PER_SEND), listener)
    return {
      send(record) {
        waiting.push(record)
        sending = sending.then(sendWaiting)
      },
      close: () => sending.then(() => producer.disconnect()),
      abandon() {
        waiting.length = 0
        return producer.disconnect()
      },
    }
  },

  async consume(servers, options, listener) {
    if (options.protocol === 'consumer') throw new Error('KafkaJS has only the classic protocol')
    let isWanted = true
    const consumer = kafkaClient(servers, { retry: PATIENT, ...options.kafkajs }).consumer({
      groupId: String(options.group),
      allowAutoTopicCreation: false,
      maxWaitTimeInMs: 500,
      ...(options.sessionTimeoutMs !== undefined && {
        sessionTimeout: options.sessionTimeoutMs,
        heartbeatInterval: BRISK_HEARTBEAT_MS,
      }),
      retry: { ...PATIENT, restartOnFailure: async () => isWanted },
    })
    consumer.on(consumer.events.GROUP_JOIN, () => listener.joined?.())
    consumer.on(consumer.events.CRASH, ({ payload }) => {
      if (!payload.restart) listener.failed(messageOf(payload.error))
    })
    await consumer.connect()
    await consumer.subscribe({ topics: [...options.topics], fromBeginning: true })
    await consumer.run({
      async eachBatch({ batch: { topic, partition, messages } }) {
        for (const message of messages) {
          const offset = BigInt(message.offset)
          listener.received?.({ topic, partition, offset, ...contentOf(message) })
        }
      },
    })
    const close = (): Promise<void> => {
      isWanted = false
      return consumer.disconnect()
    }
    return { close, abandon: close }
  },
}

async function sendBatch(
  producer: Producer,
  { topic, compression = 'none' }: SendOptions,
  records: readonly SentRecord[],
  listener: Listener,
): Promise<void> {
  if (records.length === 0) return
  try {
    if (compression !== 'none' && compression !== 'gzip') throw new Error('KafkaJS has only gzip')
    const answers = await producer.send({
      topic,
      messages: records.map(messageFor),
      compression: kafkajs.CompressionTypes[compression === 'gzip' ? 'GZIP' : 'None'],
    })
    const nextOffsets = new Map(
      answers.map((each) => [each.partition, BigInt(each.baseOffset ?? -1)]),
    )
    for (const { sequence, partition } of records) {
      const offset = nextOffsets.get(partition)
      if (offset === undefined) {
        listener.refused?.(sequence, `The answer left out partition ${partition}`)
      } else {
        listener.acknowledged?.(sequence, offset)
        nextOffsets.set(partition, offset + 1n)
      }
    }
  } catch (error) {
    for (const { sequence } of records) listener.refused?.(sequence, messageOf(error))
  }
}

function messageFor({ partition, key, value, headers, timestampMs }: SentRecord): Message {
  const grouped: Record<string, (Buffer | null)[]> = {}
  for (const header of headers) grouped[header.key] = [...(grouped[header.key] ?? []), header.value]
  return { partition, key, value, headers: grouped as IHeaders, timestamp: String(timestampMs) }
}

function contentOf({ key, value, headers = {}, timestamp }: KafkaMessage): Content {
  return {
    key,
    value,
    timestampMs: BigInt(timestamp),
    headers: Object.entries(headers).flatMap(([name, values]) =>
      [values].flat().map((each) => ({ key: name, value: each ? Buffer.from(each) : null })),
    ),
  }
}
