// A client of the existing Kafka, as the worker's own principal, with raw batches.
import { service } from '../../runtime/plugin.ts'
import type { Api, Draft } from '../../schemas/kafka/codec.ts'
import type { Channel, Upstream } from '../gateway/service.ts'

export { batchesOf, check, Denial, refuseOn } from './answers.ts'
export * from './groups.ts'
export { fetchFromKafka, type KafkaRecords } from './partition-fetch.ts'
export { type KafkaPresence, WITH_KAFKA, WITHOUT_KAFKA } from './presence.ts'
export { replicasAt } from './replicas.ts'

export interface CallOptions {
  /** Any broker, if absent. */
  readonly brokerId?: number
  /** The oldest version that has every field the request relies on. An older broker is `invalid`. */
  readonly minVersion?: number
  /** The newest version that the request was written for. */
  readonly maxVersion?: number
  readonly timeoutMs?: number
}

export interface KafkaClient {
  /** At the newest version that both sides know. Not retried: a failure is `unavailable`. */
  call<Request, Response>(
    api: Api<Request, Response>,
    request: Draft<Request>,
    options?: CallOptions,
  ): Promise<Response>
}

/** May delay or refuse what goes to Kafka on behalf of clients. */
export interface Gate {
  channel(channel: Channel): Channel
  client(client: KafkaClient): KafkaClient
}

export interface Classic
  extends KafkaClient,
    Omit<Upstream, 'open' | 'needsLogin' | 'keepsLogs' | 'createTopic' | 'deleteTopic'> {
  readonly clusterId: string
  /** A client with connections of its own, so that its long polls delay nobody. */
  dedicated(): KafkaClient & { close(): void }
  /** For the clients' channels and the dedicated clients that are opened from now on. */
  guardWith(gate: Gate): void
}
export const Classic = service<Classic>('classic')
