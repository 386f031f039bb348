// What a transactional Produce needs before the log takes it: the client's right to its
// transactional id, and the coordinator's permit wherever a batch opens the transaction.
import type { ProduceRequestTopicProduceData } from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import type { Failure } from '../../../schemas/kafka/failure.ts'
import { fitsRequest } from '../../../schemas/kafka/validate-batch.ts'
import type { Permit } from '../../diskless/service.ts'
import { nameOf, type PartitionKey } from '../../offset-map/service.ts'
import { type Guard, type Placer, TRY_AGAIN } from '../router.ts'
import type { TopicPartition, TransactionRef } from '../service.ts'
import { holdingTransaction } from '../transaction-hold.ts'
import type { ProduceCall } from './delivery.ts'
import { isSame, isTransactional, producerOf } from './unchecked-batch.ts'

type Batches = ProduceRequestTopicProduceData
/** A batch that continues an open transaction needs no permit. */
type Pass = { readonly permit?: Permit }
export type Verdict = Pass | Failure

/** From this version on the client leaves it to Produce to add a partition to its transaction. */
const FIRST_ADDING_VERSION = 12
/** In this one alone, Kafka tells a producer that it can abort after a failed verification. */
const ABORTABLE_VERSION = 11
const NOT_YOURS = { errorCode: ErrorCode.TRANSACTIONAL_ID_AUTHORIZATION_FAILED, errorMessage: null }
const TWO_PRODUCERS = { errorCode: ErrorCode.INVALID_PRODUCER_ID_MAPPING, errorMessage: null }
const UNREACHABLE = {
  errorCode: TRY_AGAIN,
  errorMessage: 'The transaction could not be checked. Try again.',
}

export class Permits {
  /** Set if the whole request is refused. */
  refusal: Failure | undefined
  readonly #call: ProduceCall
  readonly #transaction: TransactionRef
  readonly #verdicts = new Map<string, Verdict>()

  /** Nothing, for a request without a transactional batch. */
  static of(call: ProduceCall): Permits | undefined {
    for (const { partitionData } of call.body.topicData) {
      for (const { records } of partitionData) {
        if (isTransactional(records)) return new Permits(call, records)
      }
    }
    return undefined
  }

  private constructor(call: ProduceCall, batch: Buffer) {
    this.#call = call
    this.#transaction = { transactionalId: call.body.transactionalId ?? '', ...producerOf(batch) }
  }

  guard(refs: readonly Batches[], rights: Guard): Guard {
    const { transactions } = this.#call.gateway
    const mayGoOn = async (topic: string): Promise<boolean> =>
      !this.#isV2 || transactions.includes(this.#transaction, topic)
    return holdingTransaction(refs, mayGoOn, rights)
  }

  /**
   * Takes over the passes of the connection's unanswered requests, even stale ones. With a better
   * pass than theirs, a batch could overtake one that has to be sent again.
   */
  inherit(earlier: Iterable<Permits>): void {
    const keys = this.#keys()
    for (const other of earlier) {
      if (other === this) return
      if (!isSame(other.#transaction, this.#transaction)) continue
      if (other.#transaction.transactionalId !== this.#transaction.transactionalId) continue
      for (const key of keys) {
        const verdict = other.#verdicts.get(key)
        if (verdict && !('errorCode' in verdict)) this.#verdicts.set(key, verdict)
      }
    }
  }

  /**
   * Before batches are sent again. Where the client adds partitions itself, it keeps its epoch, and
   * a new permit could put a write that has outlived its transaction into the next one.
   */
  renew(): void {
    if (this.#isV2) this.#verdicts.clear()
  }

  mayRenew(key: PartitionKey): boolean {
    return this.#isV2 || !this.#verdicts.has(nameOf(key))
  }

  verdictFor(key: PartitionKey): Verdict {
    return this.#verdicts.get(nameOf(key)) ?? {}
  }

  async obtain(refs: readonly Batches[], place: Placer): Promise<void> {
    const { body, header, session, gateway } = this.#call
    const [ours] = refs.map(place).filter((found) => found.to !== 'kafka')
    if (ours === undefined) return
    const topic = ours.to === 'log' ? ours.topic.name : ours.name
    const id = body.transactionalId
    if (id === null || !(await session.vouchForId(header, id, topic))) this.refusal = NOT_YOURS
    else if (this.#hasTwoProducers()) this.refusal = TWO_PRODUCERS
    const wanted = this.refusal ? [] : this.#unjudged(refs, place)
    if (wanted.length === 0) return

    const verdicts = await this.#judge(wanted).catch((error: unknown) => {
      if (!session.signal.aborted)
        gateway.logger.warn({ err: error }, 'Checking a transaction failed')
      return []
    })
    for (const [index, one] of wanted.entries()) {
      this.#verdicts.set(nameOf(keyOf(one)), verdicts[index] ?? UNREACHABLE)
    }
  }

  get #isV2(): boolean {
    return this.#call.header.apiVersion >= FIRST_ADDING_VERSION
  }

  #keys(): string[] {
    return this.#call.body.topicData.flatMap((batches) => {
      const topicId = this.#call.gateway.router.topicOf(batches)?.id ?? ''
      return batches.partitionData.map(({ index }) => nameOf({ topicId, partition: index }))
    })
  }

  #hasTwoProducers(): boolean {
    return this.#call.body.topicData
      .flatMap(({ partitionData }) => partitionData)
      .some(
        ({ records }) =>
          isTransactional(records) && !isSame(producerOf(records), this.#transaction),
      )
  }

  /** A missing partition, or a batch that does not fit the request, is left for the log to refuse. */
  #unjudged(refs: readonly Batches[], place: Placer): TopicPartition[] {
    return refs.flatMap((batches) => {
      const { to, topic } = place(batches)
      if (to !== 'log') return []
      return batches.partitionData
        .filter(
          ({ index, records }) =>
            index >= 0 && index < topic.partitions && isTransactional(records),
        )
        .filter(({ records }) => fitsRequest(records, this.#call.header.apiVersion))
        .map(({ index }) => ({ topic, partition: index }))
        .filter((one) => !this.#verdicts.has(nameOf(keyOf(one))))
    })
  }

  async #judge(wanted: readonly TopicPartition[]): Promise<Verdict[]> {
    const { gateway, session, header } = this.#call
    const { producerId, producerEpoch } = this.#transaction
    const epochs = await gateway.log.openEpochs(producerId, wanted.map(keyOf))
    const opening = wanted.filter((_, index) => epochs[index] !== producerEpoch)
    if (opening.length === 0) return wanted.map(() => ({}))
    const admissions = await gateway.transactions.admit(
      this.#transaction,
      opening,
      this.#isV2,
      session.signal,
    )
    let next = 0
    return wanted.map((_, index): Verdict => {
      if (epochs[index] === producerEpoch) return {}
      const admission = admissions[next++] ?? UNREACHABLE
      if ('permit' in admission) return admission
      const isAbortable =
        admission.errorCode === ErrorCode.INVALID_TXN_STATE &&
        header.apiVersion === ABORTABLE_VERSION
      const errorCode = isAbortable ? ErrorCode.TRANSACTION_ABORTABLE : admission.errorCode
      return { errorCode, errorMessage: admission.errorMessage ?? null }
    })
  }
}

function keyOf({ topic, partition }: TopicPartition): PartitionKey {
  return { topicId: topic.id, partition }
}
