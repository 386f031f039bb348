// Serves the gateway's questions about transactions, and the group coordinator's.
import type { Transaction } from '../../../runtime/services.ts'
import { isKind } from '../../../schemas/errors.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { produceRefusal, tryAgain } from '../../../schemas/kafka/produce-refusals.ts'
import type {
  Admission,
  TopicPartition,
  TransactionRef,
  Transactions,
} from '../../gateway/service.ts'
import type { Topic } from '../../topics/service.ts'
import type { Call } from '../broker/handler.ts'
import type { Needs } from '../broker/needs.ts'
import type { Coordinator } from './coordinator.ts'
import type { Participants } from './state.ts'
import { enlist, verify } from './steps.ts'

/** From this version of TxnOffsetCommit on, a producer knows that it can abort and go on. */
const FIRST_ABORTABLE_VERSION = 4
const UNREACHABLE = tryAgain('The transaction could not be checked. Try again.')

/** Both answer with an error code for TxnOffsetCommit. Neither checks rights. */
export interface GroupEnrolment {
  enrolGroup(call: Call<unknown>, ref: TransactionRef, id: string, isV2: boolean): Promise<number>
  /** Without an error, the transaction has the group, and cannot end before the commit. */
  holdOpen(transaction: Transaction, ref: TransactionRef, groupId: string): Promise<number>
}

type Services = Pick<Needs, 'topics' | 'log'>

export function partitionEnrolment(
  { topics, log }: Services,
  coordinator: Coordinator,
): Transactions {
  async function add(ref: TransactionRef, joining: readonly TopicPartition[]): Promise<number> {
    try {
      for (const topic of new Set(joining.map((one) => one.topic))) await markTransactional(topic)
    } catch (error) {
      return coordinator.failed(error)
    }
    const { errorCode } = await coordinator.ask(ref.transactionalId, enlist(ref, named(joining)))
    return errorCode
  }

  /** `recover` and `adopt` look for markers only in topics with this mark. */
  async function markTransactional(seen: Topic): Promise<void> {
    const topic = topics.byId(seen.id) ?? seen
    if (topic.marks?.transactional || topic.deleted) return
    const { phase, writes, reads } = topic
    try {
      await topics.reroute(topic, {
        phase,
        writes,
        reads,
        marks: { ...topic.marks, transactional: true },
      })
    } catch (error) {
      if (!isKind(error, 'conflict')) throw error
      await topics.refresh()
      if (!topics.byId(topic.id)?.marks?.transactional) throw error
    }
  }

  /**
   * The cursors are read before the state, so the transaction's own marker cannot lie below them, and
   * voids the permit. An ending transaction is not waited for: the next would take in the late write.
   */
  async function permit(
    ref: TransactionRef,
    wanted: readonly TopicPartition[],
    isV2: boolean,
  ): Promise<Admission[]> {
    const cursors = new Map<string, bigint[]>()
    for (const id of new Set(wanted.map(({ topic }) => topic.id))) {
      cursors.set(id, await log.markerCursors(id))
    }
    const state = await coordinator.store.read(ref.transactionalId)
    const hasAll = verify(state, ref, named(wanted)) === ErrorCode.NONE
    return wanted.map((one) => {
      const errorCode = hasAll ? ErrorCode.NONE : verify(state, ref, named([one]))
      if (errorCode) return produceRefusal(errorCode, isV2)
      return { permit: { markerCursor: cursors.get(one.topic.id)?.[one.partition] ?? 0n, isV2 } }
    })
  }

  return {
    async add(ref, diskless, unknown) {
      if (unknown.length === 0) return { errorCode: await add(ref, diskless), classic: new Map() }
      const classic = unknown.map(({ name, partitions }) => {
        const codes = partitions.map((one) => [one, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION] as const)
        return [name, new Map(codes)] as const
      })
      return { errorCode: ErrorCode.OPERATION_NOT_ATTEMPTED, classic: new Map(classic) }
    },
    async admit(ref, wanted, isV2) {
      const errorCode = isV2 ? await add(ref, wanted) : ErrorCode.NONE
      if (errorCode === ErrorCode.NONE) return permit(ref, wanted, isV2)
      const isDown = errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS
      return wanted.map(() => (isDown ? UNREACHABLE : produceRefusal(errorCode, isV2)))
    },
    // These three are about Kafka's topics, and there are none.
    includes: async () => false,
    ended: () => undefined,
    standsFor: () => undefined,
  }
}

export function groupEnrolment(coordinator: Coordinator): GroupEnrolment {
  async function check(ref: TransactionRef, id: string, within?: Transaction): Promise<number> {
    return verify(await coordinator.store.read(ref.transactionalId, within), ref, theGroup(id))
  }
  return {
    async enrolGroup({ header }, ref, groupId, isV2) {
      const errorCode = isV2
        ? (await coordinator.ask(ref.transactionalId, enlist(ref, theGroup(groupId)))).errorCode
        : await check(ref, groupId)
      const isAbortable =
        errorCode === ErrorCode.INVALID_TXN_STATE && header.apiVersion >= FIRST_ABORTABLE_VERSION
      return isAbortable ? ErrorCode.TRANSACTION_ABORTABLE : offsetRefusal(errorCode)
    },
    holdOpen: async (transaction, ref, id) => offsetRefusal(await check(ref, id, transaction)),
  }
}

export function theGroup(groupId: string): Participants {
  return { partitions: {}, groupIds: [groupId] }
}

function named(joining: readonly TopicPartition[]): Participants {
  const partitions: Record<string, number[]> = {}
  for (const { topic, partition } of joining) {
    partitions[topic.id] ??= []
    partitions[topic.id]?.push(partition)
  }
  return { partitions, groupIds: [] }
}

function offsetRefusal(errorCode: number): number {
  if (errorCode === ErrorCode.PRODUCER_FENCED) return ErrorCode.INVALID_PRODUCER_EPOCH
  const isEnding = errorCode === ErrorCode.CONCURRENT_TRANSACTIONS
  return isEnding ? ErrorCode.COORDINATOR_LOAD_IN_PROGRESS : errorCode
}
