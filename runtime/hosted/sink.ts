// Runs a user's sink: reads, puts, and commits offsets only after a flush.
import { IcebridgeError } from '../../schemas/errors.ts'
import type { Settings, Sink, SinkTask } from '../api/index.ts'
import type { ConnectorOffset, OffsetFields } from '../services.ts'
import type { HostedContext } from './needs.ts'
import { nameOf } from './polled.ts'
import type { Reading, ReadPosition, TopicPartition } from './records.ts'
import { Sandbox } from './sandbox.ts'
import type { SinkConfig } from './settings.ts'

/** A sink may buffer what it is given, so this much brings the flush forward. */
const MAX_UNFLUSHED_BYTES = 64 * 2 ** 20
const RECORD_OVERHEAD_BYTES = 200

function fieldsOf({ topic, partition }: TopicPartition): OffsetFields {
  return { kafka_topic: topic, kafka_partition: partition }
}

/** An operator may have written the offsets, with numbers as text. */
function startPositions(
  share: readonly TopicPartition[],
  stored: readonly ConnectorOffset[],
): ReadPosition[] {
  const offsets = new Map(
    stored.map(({ partition, offset }) => [
      `${partition.kafka_topic}/${partition.kafka_partition}`,
      offset,
    ]),
  )
  return share.map(({ topic, partition }) => {
    const offset = offsets.get(`${topic}/${partition}`)
    if (!offset) return { topic, partition, offset: undefined }
    const digits = String(offset.kafka_offset)
    if (/^\d{1,18}$/.test(digits)) return { topic, partition, offset: BigInt(digits) }
    const message = `The stored kafka_offset of partition ${partition} of ${topic} is ${digits}. Set it to a whole number.`
    throw new IcebridgeError('invalid', message)
  })
}

function sizeOf({ records }: Reading): number {
  return records.reduce(
    (sum, { key, value }) => sum + (key?.length ?? 0) + (value?.length ?? 0),
    records.length * RECORD_OVERHEAD_BYTES,
  )
}

export async function runSink(
  sink: Sink<Settings>,
  context: HostedContext<SinkConfig>,
  share: readonly TopicPartition[],
): Promise<void> {
  const { services, signal, connector, lease, config } = context
  const starts = startPositions(share, await services.offsets.read(connector))
  if (signal.aborted) return
  const sandbox = new Sandbox(context)
  const task = await sandbox.start<SinkTask>('put', (common) => sink.start(common))
  const reader = services.records.reader(starts)
  context.defer(() => reader.close())

  const unflushed = new Map<string, ConnectorOffset>()
  let unflushedBytes = 0
  let flushedMs = performance.now()

  async function flush(): Promise<void> {
    if (unflushed.size === 0) return
    await sandbox.call('flush', () => task.flush?.())
    await services.offsets.commit(connector, lease, [...unflushed.values()])
    unflushed.clear()
    unflushedBytes = 0
    flushedMs = performance.now()
  }

  async function put(reading: Reading): Promise<void> {
    const { records, positions } = reading
    unflushedBytes += sizeOf(reading)
    if (records.length > 0) {
      await services.tracking.track(connector, new Set(records.map(({ topic }) => topic)))
      await sandbox.call('put', () => task.put(records))
    }
    for (const position of positions) {
      const partition = fieldsOf(position)
      unflushed.set(nameOf(partition), { partition, offset: { kafka_offset: position.offset } })
    }
  }

  while (!signal.aborted) {
    const reading = await reader.read(signal).catch(async (error: unknown) => {
      // What was put so far is sound, and need not be repeated.
      await flush()
      throw error
    })
    await put(reading)
    const isDue = performance.now() - flushedMs >= config['offset.flush.interval.ms']
    if (isDue || unflushedBytes >= MAX_UNFLUSHED_BYTES) await flush()
  }
  await flush()
}
