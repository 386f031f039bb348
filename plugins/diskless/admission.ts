// Judges what a producer sent by its topic's settings, before it may join a WAL object.
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import {
  type AcceptedBatch,
  type BatchRules,
  validateBatch,
} from '../../schemas/kafka/validate-batch.ts'
import { kafkaSetting, type Topic } from '../topics/service.ts'
import type { Append, Appended } from './service.ts'

type TopicRules = Omit<BatchRules, 'nowMs'>

/** Kafka's default. */
const MAX_MESSAGE_BYTES = 1_048_588n

/** A topic is replaced whenever its settings change. */
const rulesByTopic = new WeakMap<Topic, TopicRules>()

function readRules(topic: Topic): TopicRules {
  const long = (key: string): bigint | undefined => {
    const text = kafkaSetting(topic, key)?.trim() ?? ''
    return /^\+?\d+$/.test(text) ? BigInt(text) : undefined
  }
  // Kafka 3 falls back on this older setting while the newer ones are at their maximum.
  const difference = long('message.timestamp.difference.max.ms')
  const limit = (key: string): bigint | undefined =>
    [long(key), difference].find((ms) => ms !== undefined && ms < 2n ** 63n - 1n)
  const stamps = kafkaSetting(topic, 'message.timestamp.type')?.trim().toLowerCase()
  return {
    maxBatchBytes: Number(long('max.message.bytes') ?? MAX_MESSAGE_BYTES),
    requiresKey: /compact/i.test(kafkaSetting(topic, 'cleanup.policy') ?? ''),
    timestampType: stamps === 'logappendtime' ? 'LogAppendTime' : 'CreateTime',
    timestampBeforeMaxMs: limit('message.timestamp.before.max.ms'),
    timestampAfterMaxMs: limit('message.timestamp.after.max.ms'),
  }
}

export function refusal(errorCode: number, errorMessage: string): Appended {
  return { errorCode, errorMessage, baseOffset: -1n, logAppendTimeMs: -1n, logStart: -1n }
}

function noSuchPartition(partition: number): Appended {
  return refusal(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, `There is no partition ${partition}.`)
}

export function admit(append: Append, nowMs: bigint): AcceptedBatch | Appended {
  const { topic, partition, records, produceVersion } = append
  if (partition < 0 || partition > 0x7fffffff) return noSuchPartition(partition)
  const rules = rulesByTopic.get(topic) ?? readRules(topic)
  rulesByTopic.set(topic, rules)
  const verdict = validateBatch(records, { nowMs, produceVersion, ...rules })
  if (verdict.ok) return verdict
  // Kafka looks for the partition first. For a sound batch the commit does, which knows of new ones.
  if (partition >= topic.partitions) return noSuchPartition(partition)
  return { ...refusal(verdict.errorCode, verdict.errorMessage), recordErrors: verdict.recordErrors }
}
