// Tells whose transaction a batch claims to be in, before anybody has validated it. Never throws.
import {
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  BatchAttribute,
  BatchField,
} from '../../../schemas/kafka/batch.ts'
import type { TransactionRef } from '../service.ts'

type Producer = Pick<TransactionRef, 'producerId' | 'producerEpoch'>

/** Only the first batch counts, since the log refuses a partition that was sent more. */
export function isTransactional(records: Buffer | null): records is Buffer {
  return (
    records !== null &&
    records.length >= BATCH_HEADER_BYTES &&
    records[BatchField.magic] === BATCH_MAGIC &&
    (records.readInt16BE(BatchField.attributes) & BatchAttribute.transactional) !== 0
  )
}

export function producerOf(batch: Buffer): Producer {
  return {
    producerId: batch.readBigInt64BE(BatchField.producerId),
    producerEpoch: batch.readInt16BE(BatchField.producerEpoch),
  }
}

export function isSame(left: Producer, right: Producer): boolean {
  return left.producerId === right.producerId && left.producerEpoch === right.producerEpoch
}
