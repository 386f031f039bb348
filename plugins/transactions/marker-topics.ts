// Makes, grows and deletes the topics in Kafka that receive the markers of diskless topics.
import { IcebridgeError } from '../../schemas/errors.ts'
import { CreatePartitions, CreateTopics, DeleteTopics } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { Topic } from '../topics/service.ts'
import { describeMarkerTopics, layoutIn } from './layouts.ts'
import { markerTopicOf } from './names.ts'
import type { Needs } from './needs.ts'
import { refusal } from './troubles.ts'
import { enrolledMarks, takesTransactions } from './verdicts.ts'

const TIMEOUT_MS = 10_000
const CLUSTER_DEFAULT = -1
const SETTINGS = {
  'cleanup.policy': 'delete',
  'unclean.leader.election.enable': 'false',
  'retention.ms': String(30 * 24 * 3_600_000),
  'retention.bytes': '-1',
}

export class MarkerTopics {
  readonly #needs: Needs
  /** By topic id, how many partitions its marker topic is known to have. */
  readonly #sizes = new Map<string, number>()
  readonly #preparing = new Map<string, Promise<Topic>>()

  constructor(needs: Needs) {
    this.#needs = needs
  }

  /** Resolves with the topic once it bears the mark, and has a marker partition for each of its own. */
  prepare(seen: Topic): Promise<Topic> {
    const { id } = seen
    const topic = this.#needs.topics.byId(id) ?? seen
    if (!takesTransactions(topic)) {
      const message = `${topic.name} takes no new transactions while it moves or is deleted.`
      return Promise.reject(new IcebridgeError('conflict', message))
    }
    if ((this.#sizes.get(id) ?? 0) >= topic.partitions) return Promise.resolve(topic)
    const preparing =
      this.#preparing.get(id) ?? this.#prepare(topic).finally(() => this.#preparing.delete(id))
    this.#preparing.set(id, preparing)
    return preparing
  }

  /** By id, so that it is the one that was made for this topic. */
  async remove(topic: Topic): Promise<void> {
    const topics = [{ name: null, topicId: topic.marks?.markerTopicId ?? '' }]
    const request = { topics, timeoutMs: TIMEOUT_MS }
    const { responses } = await this.#needs.classic.call(DeleteTopics, request, { minVersion: 6 })
    check(`delete ${markerTopicOf(topic)}`, responses[0], ErrorCode.UNKNOWN_TOPIC_ID)
    this.#sizes.delete(topic.id)
  }

  async #prepare(seen: Topic): Promise<Topic> {
    const topic = seen.marks?.markerTopicId === undefined ? await this.#enrol(seen) : seen
    const described = await describeMarkerTopics(this.#needs.classic, [topic])
    if (layoutIn(described, topic).length < topic.partitions) await this.#grow(topic)
    this.#sizes.set(topic.id, topic.partitions)
    return topic
  }

  /** The marker topic's id goes on record before any marker can be in it, and it is never made again. */
  async #enrol(topic: Topic): Promise<Topic> {
    const { topics } = this.#needs
    await topics.refresh()
    const fresh = topics.byId(topic.id) ?? topic
    if (fresh.marks?.markerTopicId !== undefined) return fresh
    if (!takesTransactions(fresh)) throw new IcebridgeError('conflict', `${topic.name} is moving.`)
    const marks = enrolledMarks(fresh, await this.#create(fresh))
    return topics.reroute(fresh, { ...fresh, marks })
  }

  async #create(topic: Topic): Promise<string> {
    const { classic } = this.#needs
    const name = markerTopicOf(topic)
    const wanted = {
      name,
      numPartitions: topic.partitions,
      replicationFactor: CLUSTER_DEFAULT,
      configs: Object.entries(SETTINGS).map(([key, value]) => ({ name: key, value })),
    }
    const { topics } = await classic.call(CreateTopics, { topics: [wanted], timeoutMs: TIMEOUT_MS })
    check(`create ${name}`, topics[0], ErrorCode.TOPIC_ALREADY_EXISTS)
    const described = (await describeMarkerTopics(classic, [topic])).get(name)
    if (described?.errorCode === ErrorCode.NONE) return described.topicId
    throw refusal(`describe ${name}`, described?.errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR)
  }

  async #grow(topic: Topic): Promise<void> {
    const name = markerTopicOf(topic)
    const topics = [{ name, count: topic.partitions, assignments: null }]
    const request = { topics, timeoutMs: TIMEOUT_MS }
    const [result] = (await this.#needs.classic.call(CreatePartitions, request)).results
    // Another worker may have grown it meanwhile, which the next attempt sees.
    if (result?.errorCode === ErrorCode.INVALID_PARTITIONS) {
      throw new IcebridgeError(
        'unavailable',
        `Kafka would not grow ${name}: ${result.errorMessage}`,
      )
    }
    check(`grow ${name}`, result)
  }
}

function check(
  action: string,
  result: { errorCode: number; errorMessage: string | null } | undefined,
  harmless?: number,
): void {
  const errorCode = result?.errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR
  if (errorCode && errorCode !== harmless) throw refusal(action, errorCode, result?.errorMessage)
}
