// What every Kafka client library looks like to the drivers.
import type { KafkaConfig } from 'kafkajs'
import type { SentRecord, StoredRecord } from './records.ts'

export type ClientName = 'java' | 'librdkafka' | 'kafkajs' | 'franz-go' | 'sarama'

export const BRISK_HEARTBEAT_MS = 500

export interface ClientOptions {
  readonly client: ClientName
  /**
   * For Java and librdkafka: settings under their own names, over the driver's. The Go drivers
   * know a few of librdkafka's.
   */
  readonly settings?: Readonly<Record<string, string | number | boolean>>
  /** For KafkaJS. */
  readonly kafkajs?: Partial<KafkaConfig>
  /** For Java: the Kafka release whose client to use. */
  readonly version?: string
}

export interface SendOptions extends ClientOptions {
  readonly topic: string
  /** True unless told otherwise. */
  readonly idempotent?: boolean
  /** KafkaJS has only gzip. */
  readonly compression?: 'none' | 'gzip' | 'snappy' | 'lz4' | 'zstd'
}

export interface GroupOptions extends ClientOptions {
  readonly topics: readonly string[]
  /** A new group unless told otherwise. */
  readonly group?: string
  /** `consumer` is KIP-848, for Java and librdkafka. */
  readonly protocol?: 'classic' | 'consumer'
  /** Assigns partitions with `cooperative-sticky`, which KafkaJS lacks, instead of eagerly. */
  readonly cooperative?: boolean
  /** In the classic protocol. It also brings a heartbeat every `BRISK_HEARTBEAT_MS`. */
  readonly sessionTimeoutMs?: number
  /** For Java, librdkafka and franz-go: commits after each poll, and waits for the answer. */
  readonly commitsEachPoll?: boolean
}

export interface Listener {
  acknowledged?(sequence: number, offset: bigint): void
  refused?(sequence: number, message: string): void
  received?(record: StoredRecord): void
  /** The consumer has joined its group. */
  joined?(): void
  /** The consumer has given up a partition. KafkaJS does not tell. */
  revoked?(topic: string, partition: number): void
  /** With `commitsEachPoll`: the coordinator has acknowledged this commit. */
  committed?(topic: string, partition: number, offset: bigint): void
  /** Any other error that reached the application. */
  failed(message: string): void
}

export interface Session {
  /** Flushes or commits, then disconnects. */
  close(): Promise<void>
  /** Ends at once, whatever is outstanding. */
  abandon(): Promise<void>
}

export interface SendSession extends Session {
  send(record: SentRecord): void
}

export interface Client {
  produce(servers: string, options: SendOptions, listener: Listener): Promise<SendSession>
  consume(servers: string, options: GroupOptions, listener: Listener): Promise<Session>
}
