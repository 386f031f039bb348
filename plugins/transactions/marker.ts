// Reads the transaction marker in a control batch.
import { readBatchHeader } from '../../schemas/kafka/batch.ts'
import { decodeRecords } from '../../schemas/kafka/records.ts'
import type { Marker } from '../diskless/service.ts'

export function readMarker(batch: Buffer): Marker | undefined {
  const { producerId, producerEpoch } = readBatchHeader(batch)
  const [record] = decodeRecords(batch)
  if (record?.key?.length !== 4 || !record.value || record.value.length < 6) return undefined
  const isCommit = record.key.readInt16BE(2) === 1
  return { producerId, producerEpoch, isCommit, coordinatorEpoch: record.value.readInt32BE(2) }
}
