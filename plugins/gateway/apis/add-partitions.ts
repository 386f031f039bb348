// AddPartitionsToTxn: diskless partitions join through `Transactions`, and a shell never joins.
import {
  AddPartitionsToTxn,
  type AddPartitionsToTxnRequest,
  type AddPartitionsToTxnRequestAddPartitionsToTxnTopic,
  type AddPartitionsToTxnResponse,
  type Draft,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { type Call, handler } from '../handler.ts'
import { NO_PRODUCER } from '../rights.ts'
import type { Guard, Placer } from '../router.ts'
import type { TransactionRef } from '../service.ts'
import { holdingTransaction } from '../transaction-hold.ts'

type AddCall = Call<AddPartitionsToTxnRequest, AddPartitionsToTxnResponse>
type Asked = AddPartitionsToTxnRequestAddPartitionsToTxnTopic
type CodeOf = (topic: Asked, partition: number) => number

/** Only brokers send these, to verify or add their own partitions. */
const FIRST_BROKER_VERSION = 4
const FIRST_FENCED_VERSION = 2
/** Java, librdkafka, franz-go and KafkaJS all send the request again. */
const NOT_YET = ErrorCode.COORDINATOR_LOAD_IN_PROGRESS

export const addPartitionsToTxn = handler(AddPartitionsToTxn, { min: 0, max: 5 }, async (call) => {
  const { body, gateway, session } = call
  const topics = [...body.v3AndBelowTopics, ...body.transactions.flatMap((one) => one.topics)]
  const isBroker = call.header.apiVersion >= FIRST_BROKER_VERSION
  const transaction: TransactionRef = {
    transactionalId: body.v3AndBelowTransactionalId,
    producerId: body.v3AndBelowProducerId,
    producerEpoch: body.v3AndBelowProducerEpoch,
  }
  const mayGoOn = async (topic: string): Promise<boolean> =>
    !isBroker && gateway.transactions.includes(transaction, topic)
  const holding = holdingTransaction(topics, mayGoOn, call.guard(topics, 'write'))
  let isAllowed: boolean | undefined
  const guard: Guard = async (unguarded) => {
    const place = await holding(unguarded)
    const isOurs = !isBroker && topics.some((topic) => place(topic).to !== 'kafka')
    isAllowed = isOurs ? await hasRights(call) : undefined
    return place
  }
  const deadlineMs = performance.now() + gateway.settings['gateway.hold.max.ms']
  const place = await gateway.router.settle(topics, 'writes', deadlineMs, session.signal, guard)

  const places = new Set(topics.map((topic) => place(topic).to))
  if ([...places].every((to) => to === 'kafka'))
    return gateway.inFlight.track(topics, call.forward())
  if (places.has('denied') || isAllowed === false) {
    // Kafka words the refusal, and cannot add the shell to a transaction of nobody's.
    const transactions = body.transactions.map((one) => ({ ...one, producerId: NO_PRODUCER }))
    return call.forward({ ...body, v3AndBelowProducerId: NO_PRODUCER, transactions })
  }
  if (places.has('held') || places.has('unsure')) return answer(call, () => NOT_YET)
  if (isBroker)
    return answer(
      call,
      refusing((topic) => place(topic).to === 'log', ErrorCode.INVALID_REQUEST),
    )
  return answer(call, isAllowed ? await add(call, transaction, place) : () => NOT_YET)
})

/** The worker adds the classic partitions too, as itself, so Kafka will check none of this. */
async function hasRights({ body, header, session }: AddCall): Promise<boolean> {
  const names = body.v3AndBelowTopics.map(({ name }) => name)
  const allowed = await session.vouch(header, names, 'write')
  if (!names.every((name) => allowed.has(name))) return false
  return session.vouchForId(header, body.v3AndBelowTransactionalId, names[0] ?? '')
}

async function add(call: AddCall, transaction: TransactionRef, place: Placer): Promise<CodeOf> {
  const { transactions, inFlight, logger } = call.gateway
  const topics = call.body.v3AndBelowTopics
  const classic = topics.filter((asked) => place(asked).to === 'kafka')
  const isMissing = (asked: Asked, partition: number): boolean => {
    const { to, topic } = place(asked)
    return to === 'log' && (partition < 0 || partition >= topic.partitions)
  }
  if (topics.some((asked) => asked.partitions.some((partition) => isMissing(asked, partition)))) {
    return refusing(isMissing, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
  }
  const diskless = topics.flatMap((asked) => {
    const { to, topic } = place(asked)
    return to === 'log' ? asked.partitions.map((partition) => ({ topic, partition })) : []
  })
  try {
    const adding = transactions.add(transaction, diskless, classic, call.session.signal)
    const added = await inFlight.track(classic, adding)
    return ({ name }, partition) => added.classic.get(name)?.get(partition) ?? added.errorCode
  } catch (error) {
    if (!call.session.signal.aborted) logger.warn({ err: error }, 'Joining a transaction failed')
    return () => NOT_YET
  }
}

function refusing(isAtFault: (topic: Asked, partition: number) => boolean, code: number): CodeOf {
  return (topic, partition) =>
    isAtFault(topic, partition) ? code : ErrorCode.OPERATION_NOT_ATTEMPTED
}

function answer({ body, header }: AddCall, codeOf: CodeOf): Draft<AddPartitionsToTxnResponse> {
  const worded = (code: number): number =>
    code === ErrorCode.PRODUCER_FENCED && header.apiVersion < FIRST_FENCED_VERSION
      ? ErrorCode.INVALID_PRODUCER_EPOCH
      : code
  const results = (
    topics: readonly Asked[],
  ): AddPartitionsToTxnResponse['resultsByTopicV3AndBelow'] =>
    topics.map((topic) => ({
      name: topic.name,
      resultsByPartition: topic.partitions.map((partitionIndex) => ({
        partitionIndex,
        partitionErrorCode: worded(codeOf(topic, partitionIndex)),
      })),
    }))
  return {
    resultsByTopicV3AndBelow: results(body.v3AndBelowTopics),
    resultsByTransaction: body.transactions.map(({ transactionalId, topics }) => ({
      transactionalId,
      topicResults: results(topics),
    })),
  }
}
