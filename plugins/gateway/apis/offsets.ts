// ListOffsets, OffsetForLeaderEpoch and DeleteRecords: each topic is answered by whoever has it.
import { DeleteRecords, ListOffsets, OffsetForLeaderEpoch } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Found } from '../../diskless/service.ts'
import type { PartitionKey } from '../../offset-map/service.ts'
import { isCompacted, kafkaSetting, type Topic } from '../../topics/service.ts'
import { type Call, handler } from '../handler.ts'
import type { Right } from '../rights.ts'
import { type Access, type TopicRef, TRY_AGAIN } from '../router.ts'
import { isolationOf } from './fetch-log.ts'
import { awaitMirrors } from './mirror-wait.ts'
import { withReplayedEnds } from './replayed-epochs.ts'

const UNAVAILABLE: Found = { errorCode: TRY_AGAIN, offset: -1n, timestamp: -1n, leaderEpoch: -1 }
const DENIED: Found = { ...UNAVAILABLE, errorCode: ErrorCode.TOPIC_AUTHORIZATION_FAILED }
const AGAINST_POLICY: Found = { ...UNAVAILABLE, errorCode: ErrorCode.POLICY_VIOLATION }
const TOO_NEW: Found = { ...UNAVAILABLE, errorCode: ErrorCode.UNSUPPORTED_VERSION }
/** A negative timestamp is a question. These are the versions of ListOffsets that brought each. */
const FIRST_VERSIONS = new Map([
  [-1n, 1],
  [-2n, 1],
  [-3n, 7],
  [-4n, 8],
  [-5n, 9],
  [-6n, 11],
])

/** Asks the log about one partition of the topic at hand. */
type Lookup = (partition: number, ask: (key: PartitionKey) => Promise<Found>) => Promise<Found>

interface Halves<Asked, Remote, Local> {
  readonly access: Access
  readonly right: Right
  readonly topics: readonly Asked[]
  inKafka(topics: readonly Asked[]): Promise<Remote>
  inLog(topic: Asked, lookup: Lookup): Promise<Local>
}

async function divide<Asked extends TopicRef, Remote, Local>(
  { gateway, guard, settle }: Call<unknown, unknown>,
  { access, right, topics, inKafka, inLog }: Halves<Asked, Remote, Local>,
): Promise<{ remote: Remote | undefined; local: Local[] }> {
  const { router, logger } = gateway
  let place = await settle(topics, access, right)
  let asked = topics.filter((topic) => place(topic).to === 'kafka')
  let remote: Remote | undefined
  while (asked.length > 0) {
    remote = await inKafka(asked)
    if (access === 'writes') break
    // A shell's offsets would make a consumer rewind, so Kafka must still be the owner now.
    const now = await (gateway.topics.isCurrent()
      ? router.locate(topics, access)
      : router.recheck(topics, access))
    place = await guard(topics, right)(now)
    const stillAsked = asked.filter((topic) => place(topic).to === 'kafka')
    if (stillAsked.length === asked.length) break
    asked = stillAsked
    remote = undefined
  }

  const local: Local[] = []
  const answered = new Set(asked)
  for (const request of topics.filter((topic) => !answered.has(topic))) {
    const { to, topic } = place(request)
    const lookup: Lookup = async (partition, ask) => {
      if (to !== 'log') return to === 'denied' ? DENIED : UNAVAILABLE
      try {
        const found = await ask({ topicId: topic.id, partition })
        return (await router.isStillInLog(topic)) ? found : UNAVAILABLE
      } catch (error) {
        logger.warn({ err: error, topic: topic.name }, 'Looking up an offset failed')
        return UNAVAILABLE
      }
    }
    local.push(await inLog(request, lookup))
  }
  return { remote, local }
}

/** In turn, so that one request cannot take every connection to the database. */
async function mapInTurn<T, R>(items: readonly T[], map: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = []
  for (const item of items) results.push(await map(item))
  return results
}

export const listOffsets = handler(ListOffsets, { min: 1, max: 11 }, async (call) => {
  const { log } = call.gateway
  const isolation = isolationOf(call.body)
  const mayAsk = (timestamp: bigint): boolean =>
    timestamp >= 0n || call.header.apiVersion >= (FIRST_VERSIONS.get(timestamp) ?? Infinity)
  const { remote, local } = await divide(call, {
    access: 'reads',
    right: 'describe',
    topics: call.body.topics,
    inKafka: (topics) => call.forward({ ...call.body, topics }),
    inLog: async ({ name, partitions }, lookup) => ({
      name,
      partitions: await mapInTurn(partitions, async ({ partitionIndex, timestamp }) => ({
        partitionIndex,
        ...(await lookup(partitionIndex, async (key) =>
          mayAsk(timestamp) ? log.listOffset(key, timestamp, isolation) : TOO_NEW,
        )),
      })),
    }),
  })
  return { ...remote, topics: [...(remote?.topics ?? []), ...local] }
})

export const offsetForLeaderEpoch = handler(
  OffsetForLeaderEpoch,
  { min: 2, max: 4 },
  async (call) => {
    const { log, router } = call.gateway
    const { remote, local } = await divide(call, {
      access: 'reads',
      right: 'describe',
      topics: call.body.topics.map((topic) => ({ ...topic, name: topic.topic })),
      inKafka: (topics) => call.forward({ ...call.body, topics }),
      inLog: async ({ topic, partitions }, lookup) => ({
        topic,
        partitions: await mapInTurn(partitions, async ({ partition, leaderEpoch }) => {
          const found = await lookup(partition, (key) => log.endOfEpoch(key, leaderEpoch))
          return { partition, ...found, endOffset: found.offset }
        }),
      }),
    })
    const topics = [...(remote?.topics ?? []), ...local]
    return withReplayedEnds(router, call.body.topics, { ...remote, topics })
  },
)

/** A partition that does not exist is left for the log to refuse. */
function forbidsDeletion(topic: Topic, partition: number): boolean {
  const mayDelete = /delete/i.test(kafkaSetting(topic, 'cleanup.policy') ?? '')
  return isCompacted(topic) && !mayDelete && partition >= 0 && partition < topic.partitions
}

export const deleteRecords = handler(DeleteRecords, { min: 0, max: 2 }, async (call) => {
  const { log, inFlight, router } = call.gateway
  await awaitMirrors(call.gateway, call.body)
  const { remote, local } = await divide(call, {
    access: 'writes',
    right: 'delete',
    topics: call.body.topics,
    inKafka: (topics) => inFlight.track(topics, call.forward({ ...call.body, topics })),
    inLog: async ({ name, partitions }, lookup) => ({
      name,
      partitions: await mapInTurn(partitions, async ({ partitionIndex, offset }) => {
        const found = await lookup(partitionIndex, async (key) => {
          const topic = router.topicOf({ name })
          // A rollback may still need the records. It waits for the deletions that it did not stop.
          if (topic?.phase === 'rollback') return UNAVAILABLE
          if (topic && forbidsDeletion(topic, partitionIndex)) return AGAINST_POLICY
          return inFlight.track([{ name }], log.deleteRecords(key, offset))
        })
        return { partitionIndex, errorCode: found.errorCode, lowWatermark: found.offset }
      }),
    }),
  })
  return { ...remote, topics: [...(remote?.topics ?? []), ...local] }
})
