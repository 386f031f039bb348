// The batches of one Produce request: sends each to its place, and keeps those that missed it.
import type {
  ProduceRequest,
  ProduceRequestTopicProduceData,
  ProduceResponse,
  ProduceResponseNodeEndpoint,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode, isRetriable } from '../../../schemas/kafka/error-codes.ts'
import type { Failure } from '../../../schemas/kafka/failure.ts'
import type { Appended, Writer } from '../../diskless/service.ts'
import type { Topic } from '../../topics/service.ts'
import type { Call } from '../handler.ts'
import { keyOf, type Placer, TRY_AGAIN } from '../router.ts'
import { DENIED } from './failure.ts'
import { isTooLarge, mayPassLater, type Outcome, Outcomes } from './outcomes.ts'
import { Permits } from './permits.ts'

export type ProduceCall = Call<ProduceRequest, ProduceResponse>
type Batches = ProduceRequestTopicProduceData

/** A topic's batches, and the topic as it was when they were sent. */
interface Sent<T = Topic | undefined> {
  readonly batches: Batches
  readonly topic: T
}

/** A permit goes stale only if one of the producer's transactions ends meanwhile. */
const MAX_PERMIT_TRIES = 4
const BAD_ACKS: Failure = { errorCode: ErrorCode.INVALID_REQUIRED_ACKS, errorMessage: null }
const MOVING: Failure = {
  errorCode: TRY_AGAIN,
  errorMessage: 'The topic is changing its storage. Try again.',
}
const UNANSWERED: Appended = {
  errorCode: TRY_AGAIN,
  baseOffset: -1n,
  logAppendTimeMs: -1n,
  logStart: -1n,
}

export class Delivery {
  readonly deadlineMs: number
  readonly outcomes = new Outcomes()
  /** Only a request with a transactional batch has them. */
  readonly permits: Permits | undefined
  /** What has yet to be sent, or has to be sent again. */
  refs: Batches[]
  throttleMs = 0
  nodeEndpoints: ProduceResponseNodeEndpoint[] = []
  readonly #call: ProduceCall
  #appends = 0

  constructor(call: ProduceCall) {
    this.#call = call
    this.refs = call.body.topicData
    this.permits = Permits.of(call)
    this.deadlineMs = performance.now() + call.gateway.settings['gateway.hold.max.ms']
  }

  /** Everything is on its way before this returns. */
  async send(place: Placer, writer: Writer): Promise<void> {
    const toKafka: Sent[] = []
    const toLog: Sent<Topic>[] = []
    for (const batches of this.refs) {
      const { to, topic } = place(batches)
      if (this.permits?.refusal) this.outcomes.fail(batches, this.permits.refusal)
      else if (to === 'kafka') toKafka.push({ batches, topic })
      else if (to === 'log') toLog.push({ batches, topic })
      else if (to === 'denied') this.outcomes.fail(batches, DENIED)
      else this.#postpone(batches)
    }
    this.refs = []
    await Promise.all([this.#forward(toKafka), this.#append(toLog, writer)])
  }

  async #forward(sent: readonly Sent[]): Promise<void> {
    if (sent.length === 0) return
    const { body, gateway, forward, header, session } = this.#call
    const topicData = sent.map(({ batches }) => batches)
    // Without an answer, neither a drain nor a fence's refusal could be noticed.
    const acks = body.acks === 0 ? 1 : body.acks
    const answering = forward({ ...body, acks, topicData })
    const sender = {
      connection: session,
      clientId: header.clientId ?? '',
      host: session.remoteHost,
    }
    gateway.observer.produced(topicData, answering, body.acks === 0 ? undefined : sender)
    const response = await gateway.inFlight.track(topicData, answering)
    this.throttleMs = Math.max(this.throttleMs, response.throttleTimeMs)
    this.nodeEndpoints = response.nodeEndpoints
    const byKey = new Map(sent.map((one) => [keyOf(one.batches), one]))
    for (const answer of response.responses) {
      const outcomes = answer.partitionResponses
      const one = byKey.get(keyOf(answer))
      if (one !== undefined) gateway.traffic.produced(one.batches, outcomes, 'classic')
      if (one !== undefined && outcomes.some(isTooLarge))
        await this.#review(one, outcomes, isTooLarge)
      else this.outcomes.record(answer, outcomes)
    }
  }

  async #append(sent: readonly Sent<Topic>[], writer: Writer): Promise<void> {
    if (sent.length === 0) return
    const { body, gateway, header } = this.#call
    if (body.acks < -1 || body.acks > 1) {
      for (const { batches } of sent) this.outcomes.fail(batches, BAD_ACKS)
      return
    }
    const admitted = this.permits ? sent.map((one) => this.#withoutRefused(one)) : sent
    const appended = await writer.append(
      admitted.flatMap(({ batches, topic }) =>
        batches.partitionData.map(({ index, records }) => ({
          topic,
          partition: index,
          records,
          produceVersion: header.apiVersion,
          ...this.permits?.verdictFor({ topicId: topic.id, partition: index }),
        })),
      ),
    )
    const hasTries = ++this.#appends < MAX_PERMIT_TRIES
    let next = 0
    for (const one of admitted) {
      const outcomes: Outcome[] = []
      const unpermitted: Batches['partitionData'] = []
      for (const data of one.batches.partitionData) {
        const { logStart, needsPermit, ...outcome } = appended[next++] ?? UNANSWERED
        const key = { topicId: one.topic.id, partition: data.index }
        if (needsPermit && hasTries && this.permits?.mayRenew(key)) unpermitted.push(data)
        else outcomes.push({ index: data.index, logStartOffset: logStart, ...outcome })
      }
      if (unpermitted.length > 0) this.refs.push({ ...one.batches, partitionData: unpermitted })
      gateway.traffic.produced(one.batches, outcomes, 'diskless')
      if (outcomes.some(mayPassLater)) await this.#review(one, outcomes, mayPassLater)
      else this.outcomes.record(one.batches, outcomes)
    }
  }

  #withoutRefused({ batches, topic }: Sent<Topic>): Sent<Topic> {
    const partitionData = batches.partitionData.filter((data) => {
      const verdict = this.permits?.verdictFor({ topicId: topic.id, partition: data.index })
      if (verdict === undefined || !('errorCode' in verdict)) return true
      const refused = { ...batches, partitionData: [data] }
      if (isRetriable(verdict.errorCode)) this.#postpone(refused, verdict)
      else this.outcomes.fail(refused, verdict)
      return false
    })
    return { batches: { ...batches, partitionData }, topic }
  }

  /** Keeps the suspect batches for another try, if their topic has moved since they were sent. */
  async #review(
    { batches, topic }: Sent,
    outcomes: readonly Outcome[],
    isSuspect: (outcome: Outcome) => boolean,
  ): Promise<void> {
    const now = (await this.#call.gateway.router.recheck([batches], 'writes'))(batches)
    if (isSameRoute(topic, now.topic) && (now.to === 'kafka' || now.to === 'log')) {
      this.outcomes.record(batches, outcomes)
      return
    }
    const suspects = new Set(outcomes.filter(isSuspect).map(({ index }) => index))
    const partitionData = batches.partitionData.filter(({ index }) => suspects.has(index))
    const settled = outcomes.filter((outcome) => !isSuspect(outcome))
    this.outcomes.record(batches, settled)
    if (now.to === 'unsure') this.#postpone({ ...batches, partitionData })
    else this.refs.push({ ...batches, partitionData })
  }

  /** The connection ends after this answer, so that no batch behind these overtakes them. */
  #postpone(batches: Batches, failure = MOVING): void {
    this.outcomes.fail(batches, failure)
    this.#call.session.retire()
  }
}

function isSameRoute(before: Topic | undefined, now: Topic | undefined): boolean {
  return (
    before?.id === now?.id && before?.epoch === now?.epoch && before?.partitions === now?.partitions
  )
}
