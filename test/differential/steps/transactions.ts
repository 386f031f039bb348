// Transactions in both versions: sound ones, stray writes, zombies and their successors.
import type { Dice } from '../../support/dice.ts'
import type { Move, Script } from '../step.ts'
import { add, end, initialise, settle } from './coordinator.ts'
import { astray } from './produce.ts'
import type { Producer, Write } from './producer.ts'
import { PARTITIONS, pickPartitions, type Topic } from './topic.ts'

export interface Transacting extends Topic {
  readonly transactional: readonly Producer[]
}

/** A write that only one log took would end the comparison, so a successor starts instead. */
function send(producer: Producer, write: Write): Script {
  return producer.isShutOut(write) ? initialise(producer) : producer.send(write)
}

function* writeSoundly(dice: Dice, topic: Topic, producer: Producer, to: number[]): Script {
  if (producer.transactionVersion === 1) yield* add(dice, producer, to, producer.epoch)
  yield* send(producer, producer.nextWrite(dice, topic, to))
}

function* write(dice: Dice, topic: Transacting): Script {
  yield* writeSoundly(dice, topic, dice.pick(topic.transactional), pickPartitions(dice))
}

/** In version 1 the partition may not have been added, and there may be no transaction at all. */
function* writeAstray(dice: Dice, topic: Transacting): Script {
  const producer = dice.pick(topic.transactional)
  const next = producer.nextWrite(dice, topic)
  const stray = dice.pick([
    next,
    { ...next, isTransactional: false, namesTransaction: dice.oneIn(2) },
    { ...next, namesTransaction: false },
  ])
  yield* send(producer, dice.oneIn(2) ? stray : astray(dice, producer, next))
}

function* finish(dice: Dice, topic: Transacting): Script {
  const producer = dice.pick(topic.transactional)
  yield* end(dice, producer)
  yield* settle(producer)
}

/** The next transaction begins while the markers of the last are on their way. */
function* backToBack(dice: Dice, topic: Transacting): Script {
  const producer = dice.pick(topic.transactional)
  const partitions = [dice.pick(PARTITIONS)]
  yield* writeSoundly(dice, topic, producer, partitions)
  yield* end(dice, producer)
  yield* writeSoundly(dice, topic, producer, partitions)
  yield* settle(producer)
}

/** A successor takes over, and the zombie carries on. */
function* fence(dice: Dice, topic: Transacting): Script {
  const producer = dice.pick(topic.transactional)
  const { epoch } = producer
  const late = producer.nextWrite(dice, topic)
  yield* initialise(producer)
  if (dice.oneIn(2)) yield* add(dice, producer, pickPartitions(dice), epoch)
  yield* send(producer, late)
  if (dice.oneIn(2)) yield* end(dice, producer, epoch)
  yield* settle(producer)
}

/** The write that `send` avoids, as the last step of a run. */
export function* writeAfterLowerRefusal(dice: Dice, topic: Topic, producer: Producer): Script {
  const first: Write = { ...producer.nextWrite(dice, topic, [0]), compression: 'none', seed: 1 }
  yield* producer.send(first)
  yield* add(dice, producer, [0], producer.epoch)
  yield* producer.send({ ...first, to: [{ partition: 0, sequence: 9 }], isShutOut: true })
}

export const TRANSACTIONS: readonly Move<Transacting>[] = [
  [8, write],
  [5, writeAstray],
  [4, finish],
  [2, backToBack],
  [1, fence],
]
