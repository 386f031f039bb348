// Accounts for the offsets that Kafka's own transaction markers take, which pass no worker.
import { readBatchHeader, splitBatches } from '../../../schemas/kafka/batch.ts'
import { fetchFromKafka, type KafkaClient } from '../../classic/service.ts'
import type { Passage, UpstreamTopic } from '../../gateway/service.ts'
import type { Gap } from './unseen.ts'

const MAX_FETCHES = 4

/** Reads the first gaps. Where those held markers, the unread ones are taken for markers too. */
export async function markersAmong(
  kafka: KafkaClient,
  layout: UpstreamTopic,
  partition: number,
  gaps: readonly Gap[],
): Promise<Passage> {
  const markers: Gap[] = []
  let unread = gaps
  for (let fetches = 0; fetches < MAX_FETCHES && unread[0]; fetches++) {
    const place = { partition, offset: unread[0][0] }
    const fetched = await fetchFromKafka(kafka, layout, place, 'uncommitted')
    const headers = splitBatches(fetched?.records ?? Buffer.alloc(0)).map((batch) =>
      readBatchHeader(batch),
    )
    for (const { isControl, baseOffset } of headers) {
      if (isControl) markers.push([baseOffset, baseOffset + 1n])
    }
    // Records that were deleted meanwhile, as Kafka Streams does, cannot be told from markers.
    const readTo = (headers.at(-1)?.lastOffset ?? place.offset) + 1n
    if (fetched === undefined) markers.push([place.offset, readTo])
    unread = unread.flatMap(([from, to]): Gap[] =>
      to <= readTo ? [] : [[from > readTo ? from : readTo, to]],
    )
  }
  const ranges = markers.length > 0 ? [...markers, ...unread] : []
  return {
    partition,
    ranges: ranges.map(([from, to]) => [String(from), String(to)]),
    unplacedRecords: 0,
  }
}
