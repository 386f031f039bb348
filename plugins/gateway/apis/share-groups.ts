// Share groups: Kafka would serve them from the shell, so diskless topics refuse.
import { ShareAcknowledge, ShareFetch } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Failure } from '../../../schemas/kafka/failure.ts'
import { handler } from '../handler.ts'
import { perSession } from '../session.ts'
import { readdress } from './addresses.ts'
import { DENIED } from './failure.ts'

/** The topics that Kafka keeps in a client's share session, and that later requests leave out. */
const sharedTopicsOf = perSession<Set<string>>()
const MAX_SHARED_TOPICS = 10_000
const NO_SHARING: Failure = {
  errorCode: ErrorCode.INVALID_REQUEST,
  errorMessage: 'A share group cannot read a diskless topic. Use a consumer group.',
}

export const shareFetch = handler(ShareFetch, { min: 1, max: 2 }, async (call) => {
  const { body, gateway, session } = call
  const isDiskless = ({ topicId }: { topicId: string }): boolean =>
    gateway.router.topicOf({ name: '', topicId })?.reads === 'log'
  const shared = sharedTopicsOf(session, () => new Set())
  if (body.shareSessionEpoch === 0) shared.clear()
  // The client then opens a new session, which names every topic again.
  const startOver = { errorCode: ErrorCode.SHARE_SESSION_NOT_FOUND }
  if ([...shared].some((topicId) => isDiskless({ topicId }))) return startOver

  const refused = body.topics.filter(isDiskless).map((topic) => ({ ...topic, name: '' }))
  const topics = body.topics.filter((topic) => !isDiskless(topic))
  for (const { topicId } of topics) if (shared.size < MAX_SHARED_TOPICS) shared.add(topicId)
  const response = await call.forward({ ...body, topics })
  const place = await call.settle(refused, 'reads', 'read')
  const refusals = (response.errorCode === ErrorCode.NONE ? refused : []).map((topic) => ({
    topicId: topic.topicId,
    partitions: topic.partitions.map(({ partitionIndex }) => ({
      partitionIndex,
      ...(place(topic).to === 'denied' ? DENIED : NO_SHARING),
    })),
  }))
  return {
    ...response,
    responses: [...response.responses, ...refusals],
    nodeEndpoints: await readdress(call, response.nodeEndpoints),
  }
})

export const shareAcknowledge = handler(ShareAcknowledge, { min: 1, max: 2 }, async (call) => {
  const response = await call.forward()
  return { ...response, nodeEndpoints: await readdress(call, response.nodeEndpoints) }
})
