// A checkpoint's input offsets as Kafka Connect's REST API shows them, and lets an operator edit them.
import { isDeepStrictEqual } from 'node:util'
import type { ConnectorOffset, OffsetFields } from '../../../runtime/services.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { InputMark } from './checkpoint.ts'

function partitionOf(inputs: readonly InputMark[], input: InputMark, index: number): OffsetFields {
  const isShared = inputs.find(({ topic }) => topic === input.topic) !== input
  const fields = { kafka_topic: input.topic, kafka_partition: index }
  return isShared ? { ...fields, relation: input.relation } : fields
}

export function shownOffsets(inputs: readonly InputMark[]): ConnectorOffset[] {
  return inputs.flatMap((input) =>
    input.partitions.map(({ offset }, index) => ({
      partition: partitionOf(inputs, input, index),
      offset: offset === null ? null : { kafka_offset: BigInt(offset) },
    })),
  )
}

/** Both are committed together, so a difference is an operator's wish. */
export function withEdits(
  inputs: readonly InputMark[],
  shown: readonly ConnectorOffset[],
): InputMark[] {
  const offsets = new Map(shown.map(({ partition, offset }) => [keyOf(partition), offset]))
  return inputs.map((input) => {
    const partitions = input.partitions.map((mark, index) => {
      const offset = offsetIn(offsets.get(keyOf(partitionOf(inputs, input, index))))
      return offset === mark.offset ? mark : { ...mark, offset, isIdle: false }
    })
    if (isDeepStrictEqual(partitions, input.partitions)) return input
    const isReset = partitions.every(({ offset }) => offset === null)
    return isReset ? { ...input, topicId: null, partitions: [] } : { ...input, partitions }
  })
}

function keyOf({ kafka_topic, kafka_partition, relation }: OffsetFields): string {
  return [kafka_topic, kafka_partition, relation].join('/')
}

function offsetIn(fields: OffsetFields | null | undefined): string | null {
  if (!fields) return null
  const offset = String(fields.kafka_offset)
  if (/^\d+$/.test(offset)) return offset
  const message = `A query's offset is { "kafka_offset": N }. Stop the connector, and correct its offsets.`
  throw new IcebridgeError('invalid', message)
}
