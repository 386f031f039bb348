// Reads what Kafka itself holds of a topic.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { readBatchHeader, splitBatches } from '../../../schemas/kafka/batch.ts'
import { fetchFromKafka, type KafkaClient } from '../../classic/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'
import type { Mirror } from '../../mirror/service.ts'
import { layoutOf } from '../kafka-view.ts'
import type { Range } from './digests.ts'
import type { Pass } from './pass.ts'
import { patiently, type Reading } from './reading.ts'

export async function readKafka(reading: Reading, pass: Pass): Promise<void> {
  if (reading.kafka === undefined) return
  const { classic, mirror } = reading.kafka
  // Its own connections, so that a cutover's requests wait behind no fetch.
  const kafka = classic.dedicated()
  let layout: UpstreamTopic | undefined
  try {
    for (const [partition, { from, to }] of pass.wanted('kafka')) {
      for (let next = from; next < to; ) {
        next = await patiently(reading, async () => {
          const known = layout ?? (await layoutOf(classic, reading.topic))
          // After a failure the leaders are looked up again.
          layout = undefined
          const after = await step({ reading, pass, kafka, mirror, layout: known }, partition, {
            from: next,
            to,
          })
          layout = known
          return after
        })
      }
    }
  } finally {
    kafka.close()
  }
}

interface Step {
  readonly reading: Reading
  readonly pass: Pass
  readonly kafka: KafkaClient
  readonly mirror: Mirror
  readonly layout: UpstreamTopic
}

/** Returns the offset to go on from. */
async function step(
  { reading, pass, kafka, mirror, layout }: Step,
  partition: number,
  wanted: Range,
): Promise<number> {
  const { threads, salt } = reading
  const offset = BigInt(wanted.from)
  const fetched = await fetchFromKafka(kafka, layout, { partition, offset }, 'committed')
  const last = fetched && splitBatches(fetched.records).at(-1)
  const next = last ? Number(readBatchHeader(last).lastOffset) + 1 : wanted.from
  if (fetched && next > wanted.from) {
    const runs = [{ partition, batches: fetched.records, wanted, uncommitted: fetched.aborted }]
    await pass.add('kafka', await threads.run('batches', { runs, salt }))
    return next
  }
  const start = Number((await mirror.kafkaOffsets(layout, 'start'))[partition])
  if (start > wanted.from) {
    pass.excuse('kafka', partition, start)
    return start
  }
  // Kafka has lost the rest, which the comparison will show.
  if (Number((await mirror.kafkaOffsets(layout, 'end'))[partition]) <= wanted.from) return wanted.to
  const message = `Kafka gives no records at offset ${offset} of partition ${partition}.`
  throw new IcebridgeError('unavailable', message)
}
