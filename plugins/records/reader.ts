// Reads what has been committed, as records or as whole batches.
import type { SinkRecord } from '../../runtime/api/index.ts'
import type {
  BatchReader,
  PartitionBatches,
  Reading,
  RecordReader,
} from '../../runtime/hosted/records.ts'
import { judgeBatches, takeCommitted } from '../../schemas/kafka/committed.ts'
import type { Cursors } from './cursors.ts'

const MAX_DECODED_BYTES = 16 * 2 ** 20
/** A round of batches stops at the first one after either of these. */
const MAX_ROUND_BYTES = 16 * 2 ** 20
const MAX_ROUND_RECORDS = 200_000

export function recordReader(cursors: Cursors): RecordReader {
  return {
    async read(signal) {
      const records: SinkRecord[] = []
      const positions: Reading['positions'][number][] = []
      let roomBytes = MAX_DECODED_BYTES
      await cursors.advance(signal, {}, ({ topic, partition, offset }, answer) => {
        const taken = takeCommitted(answer.batches ?? [], answer.aborted ?? [], offset, roomBytes)
        roomBytes -= taken.sizeBytes
        for (const record of taken.records) {
          const headers = record.headers.map(({ key, value }) => ({ key: key.toString(), value }))
          records.push({ topic, partition, ...record, headers })
        }
        if (taken.next !== offset) positions.push({ topic, partition, offset: taken.next })
        return taken.next
      })
      return { records, positions }
    },
    close: () => cursors.close(),
  }
}

export function batchReader(cursors: Cursors): BatchReader {
  return {
    async read(signal, round = {}) {
      const partitions: PartitionBatches[] = []
      let roomBytes = MAX_ROUND_BYTES
      let roomRecords = MAX_ROUND_RECORDS
      await cursors.advance(
        signal,
        round,
        (position, { batches: fetched = [], aborted = [], end, highWatermark }) => {
          const batches: Buffer[] = []
          let next = position.offset
          for (const { batch, header, isVisible } of judgeBatches(fetched, aborted)) {
            if (roomBytes <= 0 || roomRecords <= 0) break
            if (header.lastOffset < next) continue
            next = header.lastOffset + 1n
            if (!isVisible) continue
            batches.push(batch)
            roomBytes -= batch.length
            roomRecords -= header.recordCount
          }
          partitions.push({ ...position, batches, next, end: end ?? next, highWatermark })
          return next
        },
      )
      return partitions
    },
    rewind: (position) => cursors.rewind(position),
    close: () => cursors.close(),
  }
}
