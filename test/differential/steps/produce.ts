// Writes: plain and idempotent, in order and out of it.
import { InitProducerId } from '../../../schemas/kafka/codec.ts'
import type { Dice } from '../../support/dice.ts'
import type { Move, Script } from '../step.ts'
import { pickContents, pickFlaw } from './batches.ts'
import { Producer, produce, SEQUENCE_COUNT, type Write } from './producer.ts'
import { pickPartitions, type Topic } from './topic.ts'

export interface Writing extends Topic {
  readonly idempotent: readonly Producer[]
}

export function* startIdempotent(alias: string): Script<Producer> {
  yield {
    name: 'InitProducerId',
    args: { alias },
    async play(client) {
      const answer = await client.call(InitProducerId, 4, { transactionalId: null })
      client.producerIds.set(alias, answer.producerId)
      return answer
    },
  }
  return new Producer(alias, 0)
}

/** The write with another epoch, other sequences or a flaw, or an earlier one again. */
export function astray(dice: Dice, producer: Producer, write: Write): Write {
  const sequenced = (change: (sequence: number) => number): Write => ({
    ...write,
    to: write.to.map((one) => ({
      ...one,
      sequence: Math.max(change(one.sequence), 0) % SEQUENCE_COUNT,
    })),
  })
  // A log remembers five batches.
  const earlier = producer.acknowledged.at(-dice.pick([1, 1, 2, 5, 6, 9])) ?? write
  return dice.pick([
    earlier,
    earlier,
    { ...earlier, count: earlier.count + 1 },
    sequenced((sequence) => sequence + 1),
    sequenced((sequence) => sequence - 1),
    sequenced(() => 0),
    sequenced(() => SEQUENCE_COUNT - 2),
    { ...write, epoch: Math.max(producer.epoch - 1, 0) },
    { ...write, epoch: producer.epoch + 1 },
    { ...sequenced(() => 0), epoch: producer.epoch + 1 },
    { ...write, flaw: pickFlaw(dice) },
  ])
}

function plainWrite(dice: Dice, topic: Topic): Write {
  return {
    version: dice.between(3, 13),
    acks: dice.oneIn(20) ? 2 : dice.pick([-1, 1]),
    to: pickPartitions(dice).map((partition) => ({ partition, sequence: -1 })),
    ...pickContents(dice, topic),
  }
}

function* writePlain(dice: Dice, topic: Writing): Script {
  yield produce(plainWrite(dice, topic))
}

function* writeMalformed(dice: Dice, topic: Writing): Script {
  yield produce({ ...plainWrite(dice, topic), flaw: pickFlaw(dice) })
}

function* writeIdempotent(dice: Dice, topic: Writing): Script {
  const producer = dice.pick(topic.idempotent)
  const write = producer.nextWrite(dice, topic)
  yield* producer.send(dice.oneIn(2) ? astray(dice, producer, write) : write)
}

export const WRITES: readonly Move<Writing>[] = [
  [2, writePlain],
  [2, writeMalformed],
  [6, writeIdempotent],
]
