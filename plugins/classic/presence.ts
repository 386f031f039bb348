// Spread into a provider, these start it only in a worker that has a Kafka, or only in one without.
import { optional, text, type ValuesOf } from '../../runtime/settings.ts'

const config = { 'bootstrap.servers': optional(text('The existing Kafka.')) }
export type KafkaPresence = ValuesOf<typeof config>

function hasKafka(values: KafkaPresence): boolean {
  return values['bootstrap.servers'] !== undefined
}

export const WITH_KAFKA = { config, enabled: hasKafka }
export const WITHOUT_KAFKA = { config, enabled: (values: KafkaPresence) => !hasKafka(values) }
