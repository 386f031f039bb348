// Says what a request on its way to Kafka means for a detach.
import {
  AddOffsetsToTxn,
  type AddPartitionsToTxnRequest,
  APIS,
  type Api,
  decodeRequest,
  Produce,
  TxnOffsetCommit,
} from '../../schemas/kafka/codec.ts'
import type { TransactionRef } from '../gateway/service.ts'

/** A request that may change what the detach imports. */
export interface Change {
  /** The gateway's router has its own ways to guard records when the worker is out of touch. */
  readonly isProduce?: boolean
  /** The transaction that it would begin, or add to. Asked only while transactions are held. */
  transaction?(): TransactionRef | undefined
}

/** Groups' members are not imported, so they come and go freely. */
const HARMLESS =
  /^(Describe|List|Sasl)|(Describe|Heartbeat|Fetch)$|Telemetry|^(ApiVersions|Metadata|FindCoordinator|OffsetForLeaderEpoch|(Join|Sync|Leave)Group)$/
const CHANGING = new Set(APIS.filter(({ name }) => !HARMLESS.test(name)).map(({ key }) => key))
const JOINING: readonly Api[] = [AddOffsetsToTxn, TxnOffsetCommit]

export function changeIn(frame: readonly Buffer[]): Change | undefined {
  const [head] = frame
  const key = head && head.length >= 2 ? head.readInt16BE(0) : -1
  if (!CHANGING.has(key)) return undefined
  const api = JOINING.find((one) => one.key === key)
  if (api === undefined) return { isProduce: key === Produce.key }
  return {
    transaction() {
      try {
        return decodeRequest(api, Buffer.concat(frame)).body as TransactionRef
      } catch {
        // Kafka gets the frame as it came, and judges it.
        return undefined
      }
    },
  }
}

/** The worker adds diskless partitions itself, under both versions of transactions. */
export function changeInAddition(request: AddPartitionsToTxnRequest): Change {
  return {
    transaction: () => ({
      transactionalId: request.v3AndBelowTransactionalId,
      producerId: request.v3AndBelowProducerId,
      producerEpoch: request.v3AndBelowProducerEpoch,
    }),
  }
}
