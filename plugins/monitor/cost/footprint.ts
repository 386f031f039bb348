// What a topic stores, and what Kafka would store if the topic were classic.
import { kafkaSetting, type Topic, type TopicStatus } from '../../topics/service.ts'
import type { Footprint } from './bills.ts'
import type { Counted } from './rates.ts'
import type { KafkaSize } from './types.ts'

/** For a topic that Kafka does not serve. */
const USUAL_REPLICAS = 3

export function footprintOf(
  status: TopicStatus,
  topic: Topic | undefined,
  kafka: KafkaSize | undefined,
  { rates, writtenBytes }: Counted,
): Footprint {
  const bytes = (field: string): number => Number(Reflect.get(status, field) ?? 0)
  const objectBytes = topic && bytes('wal_bytes') + bytes('parquet_bytes')
  if (topic?.reads !== 'log') {
    const replicas = kafka?.replicas ?? USUAL_REPLICAS
    return { isInKafka: true, kafkaBytes: kafka?.sizeBytes ?? 0, replicas, objectBytes }
  }
  const retentionMs = Number(kafkaSetting(topic, 'retention.ms') ?? -1)
  const retainedBytes = retentionMs < 0 ? writtenBytes : (rates.writtenBytes * retentionMs) / 1000
  // Kafka's batches take no less than the Parquet files that hold the same records.
  const kafkaBytes = Math.max(
    Math.min(writtenBytes, retainedBytes),
    bytes('wal_bytes') + bytes('held_in_log_bytes'),
  )
  return { isInKafka: false, kafkaBytes, replicas: USUAL_REPLICAS, objectBytes }
}
