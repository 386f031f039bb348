// The changes that are on their way to Kafka, which a cutover has to wait for.
import { isQuiescing, type Topic } from '../topics/service.ts'
import { keyOf, type TopicRef } from './router.ts'

export class InFlight {
  readonly #requests = new Map<Promise<unknown>, readonly TopicRef[]>()

  /** Call in the same tick as the route was read, or a drain could slip in between. */
  track<T>(refs: readonly TopicRef[], request: Promise<T>): Promise<T> {
    const forget = (): boolean => this.#requests.delete(request)
    this.#requests.set(request, refs)
    request.then(forget, forget)
    return request
  }

  /** Resolves when Kafka has answered what was sent for this topic before the call. */
  async drain(topic: Topic): Promise<void> {
    if (topic.writes === 'kafka' && !isQuiescing(topic)) return
    const isOfTopic = (ref: TopicRef): boolean => [topic.name, topic.id].includes(keyOf(ref))
    const requests = [...this.#requests].filter(([, refs]) => refs.some(isOfTopic))
    await Promise.allSettled(requests.map(([request]) => request))
  }
}
