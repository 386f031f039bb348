// The families of steps that work on a topic's log.
import type { Dice } from '../../support/dice.ts'
import { type Move, type Script, shuffle } from '../step.ts'
import { initialise, startTransactional } from './coordinator.ts'
import { AMPLE_BYTES, consume, consumeFromAnywhere, fetchOnce } from './fetch.ts'
import { OFFSETS } from './offsets.ts'
import { startIdempotent, WRITES, type Writing } from './produce.ts'
import { boundsOf, createTopics, PARTITIONS, TOPIC } from './topic.ts'
import { TRANSACTIONS, type Transacting, writeAfterLowerRefusal } from './transactions.ts'

const MOVES = 150
const READS: readonly Move<unknown>[] = [
  [10, fetchOnce],
  [1, consumeFromAnywhere],
]

function* begin(dice: Dice): Script<Writing> {
  const topic = yield* createTopics(dice)
  return { ...topic, idempotent: [yield* startIdempotent('ida'), yield* startIdempotent('ivo')] }
}

function* beginTransacting(dice: Dice): Script<Writing & Transacting> {
  const topic = yield* begin(dice)
  const transactional = [
    yield* startTransactional('one', 1),
    yield* startTransactional('two', 2),
    yield* startTransactional('third', dice.pick([1, 2] as const)),
  ]
  return { ...topic, transactional }
}

export function* withoutTransactions(dice: Dice): Script {
  yield* shuffle(dice, yield* begin(dice), [...WRITES, ...READS, ...OFFSETS], MOVES)
}

export function* withTransactions(dice: Dice): Script {
  const moves = [...WRITES, ...TRANSACTIONS, ...READS, ...OFFSETS]
  yield* shuffle<Writing & Transacting>(dice, yield* beginTransacting(dice), moves, MOVES)
}

export function* afterRefusal(dice: Dice): Script {
  const topic = yield* createTopics(dice)
  yield* writeAfterLowerRefusal(dice, topic, yield* startTransactional('one', 1))
}

/** Parquet has its own batches and no markers, so only what a consumer makes of them can agree. */
export function* acrossCompaction(dice: Dice): Script {
  const topic = { ...(yield* beginTransacting(dice)), hasGaps: !dice.oneIn(4) }
  const reads: Move<typeof topic>[] = [[8, consumeFromAnywhere], ...OFFSETS]
  const moves = [...WRITES, ...(topic.hasGaps ? TRANSACTIONS : []), ...reads]
  for (let round = 0; round < 2; round++) {
    yield* shuffle<typeof topic>(dice, topic, moves, MOVES / 3)
    // An open transaction keeps its records in the WAL.
    for (const producer of topic.transactional) yield* initialise(producer)
    yield {
      name: 'wait for compaction',
      args: {},
      play: (client) => client.target.untilAtRest(client.name(TOPIC)),
    }
    for (const partition of PARTITIONS) {
      const { start } = yield* boundsOf(partition)
      yield consume({ partition, fetchOffset: BigInt(start), partitionMaxBytes: AMPLE_BYTES })
    }
    yield* shuffle(dice, topic, reads, 20)
  }
}
