// Produce: keeps a connection's writes in order while they overlap, wait or change their route.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { Produce } from '../../../schemas/kafka/codec.ts'
import { ErrorCode, errorName } from '../../../schemas/kafka/error-codes.ts'
import type { Writer } from '../../diskless/service.ts'
import { handler } from '../handler.ts'
import { perSession } from '../session.ts'
import { readdress } from './addresses.ts'
import { Delivery, type ProduceCall } from './delivery.ts'
import { Followers } from './followers.ts'
import type { Permits } from './permits.ts'

/** One connection's produces. The promises never reject. */
class Lane {
  readonly #writer: Writer
  readonly #followers = new Followers()
  #allSent: Promise<unknown> = Promise.resolve()
  #allDone: Promise<unknown> = Promise.resolve()
  /** The router's ring count when the last request was sent. */
  #routesSeen = -1
  /** Those of the unanswered transactional requests, oldest first. */
  readonly #permits = new Set<Permits>()
  /** How many requests have batches to send again. */
  #resending = 0

  constructor(writer: Writer) {
    this.#writer = writer
  }

  run(call: ProduceCall, delivery: Delivery): Promise<void> {
    const earlierDone = this.#allDone
    const { permits } = delivery
    if (permits) this.#permits.add(permits)
    const sent = this.#allSent.then(() => this.#send(call, delivery, earlierDone))
    const done = sent.then(async ({ answered }) => {
      await answered
      if (delivery.refs.length > 0) await this.#resend(call, delivery, earlierDone)
      if (permits) this.#permits.delete(permits)
      await earlierDone
      delivery.outcomes.each((topic, outcome) => this.#followers.review(topic, outcome))
    })
    // Retiring here, not later, keeps the next request from overtaking one that failed.
    const retire = (): void => call.session.retire()
    this.#allSent = sent.catch(retire)
    this.#allDone = done.catch(retire).then(() => earlierDone)
    return done
  }

  async #resend(
    call: ProduceCall,
    delivery: Delivery,
    earlierDone: Promise<unknown>,
  ): Promise<void> {
    this.#resending++
    await earlierDone
    while (delivery.refs.length > 0) {
      delivery.permits?.renew()
      await (await this.#send(call, delivery)).answered
    }
    this.#resending--
  }

  /** Resolves once the batches have their places in the broker's and the log's queues. */
  async #send(
    { gateway, session, body, guard }: ProduceCall,
    delivery: Delivery,
    earlierDone?: Promise<unknown>,
  ): Promise<{ answered: Promise<void> }> {
    const { router, log } = gateway
    const { refs, deadlineMs, permits } = delivery
    const rights = guard(refs, 'write')
    const check = permits?.guard(refs, rights) ?? rights
    const isBehindResend = (): boolean => earlierDone !== undefined && this.#resending > 0
    // With acks=0 a client may leave at once. Any other will send an unanswered batch again.
    const signal = body.acks === 0 ? session.retired : session.signal
    for (;;) {
      const routes = router.changes.rings
      // Earlier requests may have to be sent again along the new route, and they go first.
      if (routes !== this.#routesSeen || isBehindResend()) await earlierDone
      permits?.inherit(this.#permits)
      const place = await router.settle(refs, 'writes', deadlineMs, signal, check)
      if (permits) await permits.obtain(refs, place)
      if (refs.some((ref) => place(ref).to === 'log')) await log.room()
      if (signal.aborted) throw new IcebridgeError('unavailable', 'The connection is closing.')
      if (routes !== router.changes.rings || isBehindResend()) continue
      if (earlierDone !== undefined) this.#routesSeen = routes
      return { answered: delivery.send(place, this.#writer) }
    }
  }
}

const laneOf = perSession<Lane>()

export const produce = handler(Produce, { min: 3, max: 13 }, async (call) => {
  const begunMs = performance.now()
  const delivery = new Delivery(call)
  await laneOf(call.session, () => new Lane(call.gateway.log.writer())).run(call, delivery)
  call.gateway.traffic.answered('produce', call.body.topicData, begunMs)
  if (call.body.acks !== 0) {
    const nodeEndpoints = await readdress(call, delivery.nodeEndpoints)
    return {
      responses: delivery.outcomes.responses(),
      throttleTimeMs: delivery.throttleMs,
      nodeEndpoints,
    }
  }
  // Closing the connection is the only way to tell such a producer to refresh its metadata.
  const errorCode = delivery.outcomes.firstError()
  if (errorCode === ErrorCode.NONE) return undefined
  throw new IcebridgeError('invalid', `A produce with acks=0 failed with ${errorName(errorCode)}.`)
})
