// Fetch: one long poll over Kafka's partitions and the log's, without fetch sessions.
import {
  type Draft,
  Fetch,
  type FetchRequest,
  type FetchRequestFetchTopic,
  type FetchResponse,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { type Call, handler } from '../handler.ts'
import { type Placer, type TopicRef, TRY_AGAIN } from '../router.ts'
import { readdress } from './addresses.ts'
import { failedTopic, isolationOf, readLog } from './fetch-log.ts'
import { withoutFrozenEpochs } from './replayed-epochs.ts'

type FetchCall = Call<FetchRequest, FetchResponse>
type Wanted = FetchRequestFetchTopic & TopicRef

const NO_SESSION = { sessionId: 0, sessionEpoch: -1, forgottenTopicsData: [] }
/** Kafka's default for `fetch.max.bytes`. */
const MAX_RESPONSE_BYTES = 55 * 1024 * 1024
/** A poll in Kafka cannot be cancelled, so it is cut into slices while the log may have news. */
const MIXED_SLICE_MS = 50
const MIRRORING_SLICE_MS = 500
/** A poll of the log alone comes up this often, to notice a right that was revoked. */
const LOG_SLICE_MS = 3000

export const fetch = handler(Fetch, { min: 4, max: 18 }, async (call) => {
  const begunMs = performance.now()
  const wanted = call.body.topics.map((topic) => ({ ...topic, name: topic.topic }))
  const response = await poll(call, wanted)
  call.gateway.traffic.fetched(response)
  call.gateway.traffic.answered('fetch', wanted, begunMs)
  return response
})

async function poll(call: FetchCall, wanted: readonly Wanted[]): Promise<Draft<FetchResponse>> {
  const { body, session } = call
  const { router, log } = call.gateway
  // An incremental fetch leaves partitions out, which would hide a cutover from the gateway.
  if (body.sessionEpoch > 0) return { errorCode: ErrorCode.FETCH_SESSION_ID_NOT_FOUND }

  const deadlineMs = performance.now() + body.maxWaitMs
  const maxBytes = Math.min(body.maxBytes, MAX_RESPONSE_BYTES)
  const guard = call.guard(wanted, 'read')
  let rechecked: Placer | undefined
  for (;;) {
    const place = await (rechecked
      ? guard(rechecked)
      : router.settle(wanted, 'reads', deadlineMs, session.signal, guard))
    const placed = wanted.map((request) => ({ request, ...place(request) }))
    const inKafka = placed.filter((one) => one.to === 'kafka')
    const inLog = placed.filter((one) => one.to === 'log')
    const nowhere = placed.filter(({ to }) => to === 'held' || to === 'unsure')
    const denied = placed.filter(({ to }) => to === 'denied')

    const shareBytes = inKafka.length > 0 ? maxBytes >> 1 : maxBytes
    const local = await readLog(call.gateway, inLog, shareBytes, isolationOf(body))
    const responses = [
      ...local.responses,
      ...nowhere.map(({ request }) => failedTopic(request, TRY_AGAIN)),
      ...denied.map(({ request }) => failedTopic(request, ErrorCode.TOPIC_AUTHORIZATION_FAILED)),
    ]
    const missingBytes = body.minBytes - local.sizeBytes
    const isUrgent = local.isUrgent || nowhere.length > 0 || session.signal.aborted
    const leftMs =
      isUrgent || missingBytes <= 0 ? 0 : Math.max(0, Math.ceil(deadlineMs - performance.now()))

    if (inKafka.length === 0) {
      if (leftMs === 0 || inLog.length === 0) return { responses }
      await log.waitForData(local.ends, Math.min(leftMs, LOG_SLICE_MS), session.signal)
      rechecked = undefined
      continue
    }

    const phases = placed.map(({ topic }) => topic?.phase ?? 'classic')
    const maxWaitMs = Math.min(leftMs, sliceMs(phases))
    const topics = inKafka.map(({ request }) =>
      withoutFrozenEpochs(request, router.liveOrCancelled(request)),
    )
    const remote = await call.forward({
      ...body,
      ...NO_SESSION,
      topics,
      maxWaitMs,
      minBytes: Math.max(missingBytes, 0),
      maxBytes: Math.max(body.maxBytes - local.sizeBytes, 0),
    })
    rechecked = await placerIfMoved(call, topics, remote, place)
    if (rechecked !== undefined) continue
    if (maxWaitMs < leftMs && !isWorthSending(remote, missingBytes)) continue
    return {
      ...remote,
      responses: remote.errorCode === ErrorCode.NONE ? [...remote.responses, ...responses] : [],
      nodeEndpoints: await readdress(call, remote.nodeEndpoints),
    }
  }
}

function sliceMs(phases: readonly string[]): number {
  if (phases.every((phase) => phase === 'classic')) return Number.POSITIVE_INFINITY
  const isQuiet = phases.every((phase) => phase === 'classic' || phase === 'mirroring')
  return isQuiet ? MIRRORING_SLICE_MS : MIXED_SLICE_MS
}

/** The new places, if Kafka answered for a topic that is no longer its own. */
async function placerIfMoved(
  { gateway: { router } }: FetchCall,
  asked: readonly Wanted[],
  response: FetchResponse,
  before: Placer,
): Promise<Placer | undefined> {
  const wouldRewind = response.responses.some(({ partitions }) =>
    partitions.some(
      ({ errorCode, divergingEpoch }) =>
        errorCode === ErrorCode.OFFSET_OUT_OF_RANGE || divergingEpoch.endOffset >= 0n,
    ),
  )
  const place = await (wouldRewind ? router.recheck(asked, 'reads') : router.locate(asked, 'reads'))
  if (asked.every((ref) => place(ref).to === 'kafka')) return undefined
  return (ref) => (before(ref).to === 'unsure' ? before(ref) : place(ref))
}

function isWorthSending(response: FetchResponse, minBytes: number): boolean {
  if (response.errorCode !== ErrorCode.NONE || response.throttleTimeMs > 0) return true
  let sizeBytes = 0
  for (const partition of response.responses.flatMap(({ partitions }) => partitions)) {
    if (partition.errorCode !== ErrorCode.NONE) return true
    if (partition.preferredReadReplica >= 0 || partition.divergingEpoch.endOffset >= 0n) return true
    sizeBytes += partition.records?.length ?? 0
  }
  return sizeBytes >= minBytes
}
