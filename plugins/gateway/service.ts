// The seam through which the gateway reaches whatever serves the requests that it does not,
// and what it has seen go there.
import { service } from '../../runtime/plugin.ts'
import type { SettingTexts } from '../../runtime/settings.ts'
import type { ProduceResponse } from '../../schemas/kafka/codec.ts'
import type { Permit } from '../diskless/service.ts'
import type { Topic } from '../topics/service.ts'

export { GATEWAY_SETTINGS } from './settings.ts'

export interface VersionRange {
  readonly min: number
  readonly max: number
}

/** One client's own connection to one broker. Frames here have no size prefix. */
export interface Channel {
  /**
   * Sends a whole request, header included, at once and in call order, and resolves with its
   * response frame. Answers are matched by order, so correlation ids are the caller's business.
   */
  exchange(frame: readonly Buffer[]): Promise<Buffer>
  /** For a request that gets no answer. */
  send(frame: readonly Buffer[]): void
  /** Resolves when the connection has ended, for any reason. Open exchanges then reject. */
  readonly closed: Promise<void>
  close(): void
}

export interface UpstreamTopic {
  readonly id: string
  readonly name: string
  readonly internal: boolean
  /** By partition number. A partition with no leader has -1. */
  readonly partitions: readonly { readonly leader: number; readonly leaderEpoch: number }[]
  /** Of its first partition. */
  readonly replicas?: number | undefined
}

export interface TopicConfigs {
  /** Those set on the topic itself. */
  readonly settings: SettingTexts
  readonly defaults: SettingTexts
}

export interface WantedTopic {
  readonly name: string
  readonly partitions: number
  readonly settings: SettingTexts
}

/** All but `open` act as the worker's own principal. Failures are `unavailable`. */
export interface Upstream {
  /** Whether a client has to log in, with SASL, on the channel that it gets. */
  readonly needsLogin: boolean
  /** Whether its topics are the logs themselves, so that it has no shells and no classic topics. */
  readonly keepsLogs: boolean
  /** To that broker, or to any for a client that is bootstrapping. It carries no login. */
  open(brokerId: number | undefined, clientHost?: string): Promise<Channel>
  brokerIds(): Promise<number[]>
  /** Where `open` last learnt that the broker is. Asks nobody. */
  knownAddress?(brokerId: number): { readonly host: string; readonly port: number } | undefined
  /** Fresh from the cluster, and never creates a topic. Missing ones are left out. */
  describeTopics(names?: readonly string[]): Promise<UpstreamTopic[]>
  describeConfigs(topic: string): Promise<TopicConfigs>
  /** A null removes a setting. A refused value is `invalid`. */
  alterConfigs(topic: string, changes: Readonly<Record<string, string | null>>): Promise<void>
  /** `conflict` if the name is taken, and `invalid` for any other refusal. */
  createTopic(wanted: WantedTopic, validateOnly?: boolean): Promise<void>
  /** Safe to repeat. */
  deleteTopic(topicId: string): Promise<void>
}
export const Upstream = service<Upstream>('upstream')

/** Diskless topics for the worker's own use, with Kafka or without, on a worker of any role. */
export interface TopicAdmin {
  /** `conflict` if the name is taken, even by an earlier call that crashed. */
  create(wanted: WantedTopic): Promise<Topic>
  /** Safe to repeat. */
  delete(topicId: string): Promise<void>
}
export const TopicAdmin = service<TopicAdmin>('topic-admin')

/** One topic's part of a Produce request. */
export interface SentBatches {
  readonly name: string
  readonly topicId?: string
  readonly partitionData: readonly { readonly index: number; readonly records: Buffer | null }[]
}

export interface Sender {
  readonly connection: object
  readonly clientId: string
  readonly host: string
}

export interface Question {
  readonly name: string
  readonly topicId: string
  readonly partitions: number
  /** Members of groups, to be recognised. */
  readonly memberIds: readonly string[]
}

/** What a worker has sent to one partition. */
export interface Passage {
  readonly partition: number
  /** Offsets in decimal, the second exclusive, in no order. */
  readonly ranges: readonly (readonly [from: string, to: string])[]
  /** Kafka may have stored these as well, but did not say where. */
  readonly unplacedRecords: number
}

/** How one connection sends its Produce requests. */
export interface Pace {
  readonly client: string
  readonly requests: number
  /** From the first of them to the last. */
  readonly spanMs: number
  /** Whether it ever had two unanswered. */
  readonly overlaps: boolean
}

/** What one worker has seen of a topic since it was first asked. */
export interface Testimony {
  /** Two testimonies with the same id leave out nothing between them. */
  readonly watchId: string
  /** False while Kafka may store records of this worker's that `passages` lacks. */
  readonly isComplete: boolean
  readonly passages: readonly Passage[]
  readonly paces: readonly Pace[]
  /** Those in the question that have spoken through this worker. */
  readonly memberIds: readonly string[]
}

export interface Hearing {
  readonly testimonies: readonly Testimony[]
  /** The workers that may be relaying, and did not answer. */
  readonly silent: readonly string[]
}

/** Kafka does not say where a client connects from, so the workers say who came through them. */
export interface Witness {
  /** Call in the tick in which the request is sent. */
  produced(sent: readonly SentBatches[], answer: Promise<ProduceResponse>, sender?: Sender): void
  /** Asks every worker. The first question about a topic starts a watch on it. */
  ask(question: Question, signal: AbortSignal): Promise<Hearing>
}
export const Witness = service<Witness>('witness')

export interface TransactionRef {
  readonly transactionalId: string
  readonly producerId: bigint
  readonly producerEpoch: number
}

export interface TopicPartition {
  readonly topic: Topic
  readonly partition: number
}

export type Admission =
  { readonly permit: Permit } | { readonly errorCode: number; readonly errorMessage?: string }

export interface Added {
  /** For all of the diskless partitions. */
  readonly errorCode: number
  /** Error codes by topic name and partition. */
  readonly classic: ReadonlyMap<string, ReadonlyMap<number, number>>
}

/** Enrols diskless partitions with a transaction coordinator. The gateway checks clients' rights. */
export interface Transactions {
  /**
   * AddPartitionsToTxn, all or nothing. When it resolves, the log has the markers of the
   * producer's earlier transactions, so that its next batch cannot be taken for a part of them.
   */
  add(
    transaction: TransactionRef,
    diskless: readonly TopicPartition[],
    classic: readonly { readonly name: string; readonly partitions: readonly number[] }[],
    signal: AbortSignal,
  ): Promise<Added>
  /**
   * For writes that open a transaction in their partitions: verifies them, or with `isV2` adds
   * them. Errors are as a Produce response words them.
   */
  admit(
    transaction: TransactionRef,
    partitions: readonly TopicPartition[],
    isV2: boolean,
    signal: AbortSignal,
  ): Promise<Admission[]>
  /** Whether the transaction is under way and has a partition of this classic topic. */
  includes(transaction: TransactionRef, topic: string): Promise<boolean>
  /** A hint that the client's EndTxn was accepted, so markers are coming. */
  ended(transaction: TransactionRef): void
  /** The diskless topic that this topic of Kafka's stands for in transactions, if it is ours. */
  standsFor(name: string): Topic | undefined
}
export const Transactions = service<Transactions>('transactions')
