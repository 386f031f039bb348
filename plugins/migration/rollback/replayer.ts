// Copies the log into the shell at the same offsets. A partition has one batch on its way at a
// time, sent only when all before it are replicated. After any doubt, Kafka is read before it is
// written to again.
import { unlessAborted } from '../../../runtime/waiting.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { Produce } from '../../../schemas/kafka/codec.ts'
import { ErrorCode, errorName } from '../../../schemas/kafka/error-codes.ts'
import { fetchFromKafka } from '../../classic/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'
import { partitionsByLeader } from '../../mirror/service.ts'
import { kafkaSetting, type Topic } from '../../topics/service.ts'
import { proveFence, SIZE_LIMIT } from '../fence.ts'
import { layoutOf } from '../kafka-view.ts'
import type { Migrations } from '../needs.ts'
import { forKafka, type Outgoing } from './batches.ts'
import { LogReader } from './log-reader.ts'
import { liftForReplay } from './settings.ts'
import { type Cursor, cursorsOf, identityOf, type RollbackState } from './state.ts'

const ALL_REPLICAS = -1
const REPLICATION_TIMEOUT_MS = 20_000
const ORIGIN: Cursor = { offset: 0n, sequence: 0 }

/** Kafka as it was when it was last compared with the log. */
interface Audited {
  readonly layout: UpstreamTopic
  /** The partitions that had nothing beyond their cursors. */
  readonly level: ReadonlySet<number>
}

export class Replayer {
  readonly cursors: Cursor[]
  /** Why the replay can no longer be exact. */
  failure: string | undefined
  readonly reader: LogReader
  readonly #services: Migrations
  readonly #kafka: ReturnType<Migrations['classic']['dedicated']>
  #audited: Audited | undefined

  constructor(services: Migrations, topicId: string, state: RollbackState) {
    this.#services = services
    this.#kafka = services.classic.dedicated()
    this.reader = new LogReader(services.log, topicId, BigInt(state.scratchId))
    this.cursors = cursorsOf(state)
  }

  close(): void {
    this.#kafka.close()
  }

  /** Replays one read's worth. True once Kafka has everything below `ends`. */
  async advance(topic: Topic, ends: readonly bigint[], signal: AbortSignal): Promise<boolean> {
    const audited = this.#audited ?? (await this.#prepare(topic, signal))
    this.#audited = undefined
    if (this.failure) return false
    const behind = ends
      .map((_, partition) => [partition, this.#cursor(partition)] as const)
      .filter(([partition, { offset }]) => offset < (ends[partition] ?? 0n))
    const [unsure] = behind.find(([partition]) => !audited.level.has(partition)) ?? []
    if (unsure !== undefined) {
      const message = `Partition ${unsure} in Kafka has records that its replicas still lack.`
      throw new IcebridgeError('unavailable', message)
    }
    const pending = await unlessAborted(this.reader.read(behind), signal, 'Reading the log')
    this.failure = pending.find(({ failure }) => failure)?.failure
    if (this.failure) return false
    const queues = new Map(behind.map(([partition], index) => [partition, pending[index]?.batches]))
    const sends = partitionsByLeader(audited.layout).map(([brokerId, led]) => {
      const own = led.map(({ partition }) => [partition, queues.get(partition) ?? []] as const)
      return this.#sendAll(topic, brokerId, own, signal)
    })
    for (const sent of await Promise.allSettled(sends)) {
      if (sent.status === 'rejected') throw sent.reason
    }
    this.#audited = audited
    return ends.every((end, partition) => this.#cursor(partition).offset >= end)
  }

  /** Moves each cursor over what Kafka has of the log already, as after a crash or a lost answer. */
  async audit(topic: Topic, signal: AbortSignal): Promise<Audited> {
    const { classic, mirror } = this.#services
    const inTime = <T>(work: Promise<T>): Promise<T> => unlessAborted(work, signal, 'Reading Kafka')
    const layout = await inTime(layoutOf(classic, topic))
    const committed = await inTime(mirror.kafkaOffsets(layout, 'committed'))
    const kafkaEnds = await inTime(mirror.kafkaOffsets(layout, 'end'))
    const level = new Set<number>()
    for (const [partition, logEnd] of (await this.reader.ends(topic.partitions)).entries()) {
      const [safeEnd = 0n, kafkaEnd = 0n] = [committed[partition], kafkaEnds[partition]]
      const from = this.#cursor(partition)
      if (kafkaEnd < from.offset) {
        this.failure ??= `Kafka has lost offset ${kafkaEnd} of partition ${partition}`
        this.cursors[partition] = { ...from, offset: kafkaEnd }
        continue
      }
      const { cursor, failure } = await inTime(
        this.reader.audit(partition, from, safeEnd < logEnd ? safeEnd : logEnd, (offset) =>
          fetchFromKafka(this.#kafka, layout, { partition, offset }, 'uncommitted'),
        ),
      )
      this.cursors[partition] = cursor
      this.failure ??= failure
      if (cursor.offset === kafkaEnd) level.add(partition)
    }
    return { layout, level }
  }

  /** Each partition's next batch, which Kafka may have stored at a wrong offset. */
  async echoes(): Promise<string[]> {
    const echoes: string[] = []
    for (const entry of this.cursors.entries()) {
      const next = (await this.reader.read([entry]))[0]?.batches[0]
      if (next) echoes.push(identityOf(entry[0], next.header))
    }
    return echoes
  }

  #cursor(partition: number): Cursor {
    this.cursors[partition] ??= ORIGIN
    return this.cursors[partition]
  }

  async #prepare(topic: Topic, signal: AbortSignal): Promise<Audited> {
    const { classic } = this.#services
    const audited = await this.audit(topic, signal)
    if (this.failure) return audited
    this.#assertInCharge(topic, signal)
    await unlessAborted(liftForReplay(classic, topic), signal, 'Lifting the fence')
    await unlessAborted(proveFence(classic, audited.layout, 'lifted'), signal, 'Proving the lift')
    return audited
  }

  async #sendAll(
    topic: Topic,
    brokerId: number,
    queues: readonly (readonly [partition: number, readonly Outgoing[]])[],
    signal: AbortSignal,
  ): Promise<void> {
    const limitBytes = Math.min(
      ...[SIZE_LIMIT, 'segment.bytes'].map((key) => Number(kafkaSetting(topic, key) ?? Infinity)),
    )
    for (let turn = 0; ; turn++) {
      const due = queues.flatMap(([index, { [turn]: next }]) => (next ? [{ index, next }] : []))
      if (due.length === 0) return
      const partitionData = due.map(({ index, next }) => ({
        index,
        records: forKafka(next, limitBytes),
      }))
      const topicData = [{ name: topic.name, partitionData }]
      const request = { acks: ALL_REPLICAS, timeoutMs: REPLICATION_TIMEOUT_MS, topicData }
      this.#assertInCharge(topic, signal)
      const sending = this.#kafka.call(Produce, request, { brokerId, maxVersion: 11 })
      const { responses } = await unlessAborted(sending, signal, 'Replaying into Kafka')
      const answers = new Map(responses[0]?.partitionResponses.map((one) => [one.index, one]))
      for (const { index, next } of due) {
        const answer = answers.get(index)
        const errorCode = answer?.errorCode ?? ErrorCode.UNKNOWN_SERVER_ERROR
        const { baseOffset } = next.header
        if (errorCode || answer?.baseOffset !== baseOffset || answer.logAppendTimeMs !== -1n) {
          const outcome = errorCode ? errorName(errorCode) : 'another offset or time'
          const message = `Kafka answered offset ${baseOffset} of partition ${index} with ${outcome}.`
          throw new IcebridgeError('unavailable', message)
        }
        this.cursors[index] = next.next
      }
    }
  }

  /** Kafka knows nothing of our leases, so a worker that was frozen has to stop by itself. */
  #assertInCharge({ id, epoch }: Topic, signal: AbortSignal): void {
    const { topics } = this.#services
    if (!signal.aborted && topics.isCurrent() && topics.byId(id)?.epoch === epoch) return
    throw new IcebridgeError('unavailable', 'The replay was interrupted.')
  }
}
