// What has become of each partition of one Produce request so far.
import type {
  Draft,
  ProduceRequestTopicProduceData,
  ProduceResponsePartitionProduceResponse,
  ProduceResponseTopicProduceResponse,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode, isRetriable } from '../../../schemas/kafka/error-codes.ts'
import type { Failure } from '../../../schemas/kafka/failure.ts'
import { keyOf, type TopicRef } from '../router.ts'

export type Outcome = Draft<ProduceResponsePartitionProduceResponse> & {
  index: number
  errorCode: number
}

export class Outcomes {
  readonly #byTopic = new Map<string, { ref: TopicRef; partitions: Outcome[] }>()

  record(ref: TopicRef, outcomes: readonly Outcome[]): void {
    const earlier = this.#byTopic.get(keyOf(ref))?.partitions ?? []
    this.#byTopic.set(keyOf(ref), { ref, partitions: earlier.concat(outcomes) })
  }

  fail(batches: ProduceRequestTopicProduceData, failure: Failure): void {
    const failed = batches.partitionData.map(({ index }) => ({
      index,
      baseOffset: -1n,
      ...failure,
    }))
    this.record(batches, failed)
  }

  each(visit: (topic: string, outcome: Outcome) => void): void {
    for (const [topic, { partitions }] of this.#byTopic) {
      for (const outcome of partitions) visit(topic, outcome)
    }
  }

  responses(): Draft<ProduceResponseTopicProduceResponse>[] {
    return [...this.#byTopic.values()].map(({ ref, partitions }) => ({
      name: ref.name,
      topicId: ref.topicId,
      partitionResponses: partitions,
    }))
  }

  firstError(): number {
    const outcomes = [...this.#byTopic.values()].flatMap(({ partitions }) => partitions)
    return outcomes.find(({ errorCode }) => errorCode !== ErrorCode.NONE)?.errorCode ?? 0
  }
}

export function isTooLarge({ errorCode }: Outcome): boolean {
  return errorCode === ErrorCode.MESSAGE_TOO_LARGE
}

export function mayPassLater({ errorCode }: Outcome): boolean {
  return isRetriable(errorCode) && errorCode !== ErrorCode.CORRUPT_MESSAGE
}
