// Sends batches to Kafka's leaders, and lets a cutover wait for those that are on their way.
import { isKind } from '../../schemas/errors.ts'
import { groupBy } from '../../schemas/group-by.ts'
import { Produce } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { KafkaClient } from '../classic/service.ts'
import type { UpstreamTopic, Witness } from '../gateway/service.ts'
import type { Topic } from '../topics/service.ts'

const ALL_REPLICAS = -1
const REPLICATION_TIMEOUT_MS = 20_000
/** The last version that names topics. */
const PRODUCE_VERSION = 12

export interface Batch {
  readonly partition: number
  readonly records: Buffer
}

export interface Outcome {
  readonly errorCode: number
  readonly errorMessage?: string | null | undefined
}

const NO_LEADER: Outcome = { errorCode: ErrorCode.LEADER_NOT_AVAILABLE }

export class Produces {
  readonly #inFlight = new Map<Promise<unknown>, string>()
  readonly #witness: Witness | undefined

  constructor(witness?: Witness) {
    this.#witness = witness
  }

  /** Call in the same tick as the route was read. Answers in the order of `batches`. */
  async send(
    kafka: KafkaClient,
    layout: UpstreamTopic,
    batches: readonly Batch[],
  ): Promise<Outcome[]> {
    const byLeader = groupBy(batches, ({ partition }) => layout.partitions[partition]?.leader ?? -1)
    byLeader.delete(-1)
    const sending = Promise.all(
      [...byLeader].map(([brokerId, led]) =>
        produce(kafka, brokerId, layout.name, led, this.#witness),
      ),
    )
    this.#inFlight.set(sending, layout.name)
    const outcomes = new Map((await sending.finally(() => this.#inFlight.delete(sending))).flat())
    return batches.map(({ partition }) => outcomes.get(partition) ?? NO_LEADER)
  }

  async drain(topic: Topic): Promise<void> {
    if (topic.writes === 'kafka') return
    const sent = [...this.#inFlight].filter(([, name]) => name === topic.name)
    await Promise.allSettled(sent.map(([sending]) => sending))
  }
}

async function produce(
  kafka: KafkaClient,
  brokerId: number,
  name: string,
  batches: readonly Batch[],
  witness: Witness | undefined,
): Promise<[partition: number, Outcome][]> {
  const partitionData = batches.map(({ partition, records }) => ({ index: partition, records }))
  const topicData = [{ name, partitionData }]
  const request = { acks: ALL_REPLICAS, timeoutMs: REPLICATION_TIMEOUT_MS, topicData }
  try {
    const options = { brokerId, maxVersion: PRODUCE_VERSION }
    const answering = kafka.call(Produce, request, options)
    witness?.produced(topicData, answering)
    const { responses } = await answering
    return (responses[0]?.partitionResponses ?? []).map((answer) => [answer.index, answer])
  } catch (error) {
    if (!isKind(error, 'unavailable')) throw error
    const lost = { errorCode: ErrorCode.NETWORK_EXCEPTION, errorMessage: error.message }
    return batches.map(({ partition }) => [partition, lost])
  }
}
