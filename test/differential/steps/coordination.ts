// Requests to a transaction coordinator in any order, from producers, zombies and strangers.
import {
  AddOffsetsToTxn,
  DescribeTransactions,
  EndTxn,
  FindCoordinator,
  InitProducerId,
  ListTransactions,
  OffsetFetch,
  TxnOffsetCommit,
} from '../../../schemas/kafka/codec.ts'
import type { Dice } from '../../support/dice.ts'
import type { Client } from '../client.ts'
import { ask, type Move, type Script, shuffle } from '../step.ts'
import { add, initialise, settle, startTransactional } from './coordinator.ts'
import type { Producer } from './producer.ts'
import { createTopics, PARTITIONS, pickPartitions, TOPIC } from './topic.ts'

const MOVES = 150
const GROUP = 'readers'
const STRANGER_ID = 987_654_321n
const STATES = ['Empty', 'Ongoing', 'CompleteCommit', 'CompleteAbort', 'Dead', 'ongoing']

type Producers = readonly Producer[]

/** Who a request says that it is from. */
interface Claim {
  readonly alias: string
  readonly epoch: number
  readonly flaw: 'none' | 'unknown id' | 'empty id' | 'other producer'
}

function pickClaim(dice: Dice, { alias, epoch }: Producer): Claim {
  const flaws = ['unknown id', 'empty id', 'other producer'] as const
  return {
    alias,
    epoch: Math.max(0, epoch + dice.pick([0, 0, 0, 0, 0, 0, -1, -1, -2, 1])),
    flaw: dice.oneIn(8) ? dice.pick(flaws) : 'none',
  }
}

function identity(client: Client, { alias, epoch, flaw }: Claim) {
  return {
    transactionalId: flaw === 'empty id' ? '' : client.name(flaw === 'unknown id' ? flaw : alias),
    producerId: flaw === 'other producer' ? STRANGER_ID : client.producerIds.get(alias),
    producerEpoch: epoch,
  }
}

function* addPartitions(dice: Dice, producers: Producers): Script {
  const producer = dice.pick(producers)
  yield* add(dice, producer, pickPartitions(dice), pickClaim(dice, producer).epoch)
}

function* addOffsets(dice: Dice, producers: Producers): Script {
  const args = { ...pickClaim(dice, dice.pick(producers)), version: dice.between(0, 4) }
  yield {
    name: 'AddOffsetsToTxn',
    args,
    play: (client) =>
      client.call(AddOffsetsToTxn, args.version, {
        ...identity(client, args),
        groupId: client.name(GROUP),
      }),
  }
}

function* commitOffset(dice: Dice, producers: Producers): Script {
  const producer = dice.pick(producers)
  const version = producer.transactionVersion === 2 ? 5 : dice.between(0, 4)
  const claim = { ...pickClaim(dice, producer), flaw: 'none' } as const
  const offset = {
    partitionIndex: dice.pick(PARTITIONS),
    committedOffset: BigInt(dice.between(0, 999)),
  }
  yield {
    name: 'TxnOffsetCommit',
    args: { ...claim, version, offset },
    play: (client) =>
      client.call(TxnOffsetCommit, version, {
        ...identity(client, claim),
        groupId: client.name(GROUP),
        topics: [{ name: client.name(TOPIC), partitions: [offset] }],
      }),
  }
}

function* fetchOffsets(dice: Dice): Script {
  const requireStable = dice.oneIn(2)
  yield {
    name: 'OffsetFetch',
    args: { requireStable },
    async play(client) {
      const groupId = client.name(GROUP)
      await client.call(FindCoordinator, 3, { key: groupId })
      const topics = [{ name: client.name(TOPIC), partitionIndexes: PARTITIONS }]
      return client.call(OffsetFetch, 7, { groupId, topics, requireStable })
    },
  }
}

function* finish(dice: Dice, producers: Producers): Script {
  const producer = dice.pick(producers)
  const version = producer.transactionVersion === 2 ? 5 : dice.between(0, 4)
  const args = { ...pickClaim(dice, producer), version, committed: dice.oneIn(2) }
  const { errorCode, producerEpoch } = yield* ask({
    name: 'EndTxn',
    args,
    play: (client) =>
      client.call(EndTxn, version, { ...identity(client, args), committed: args.committed }),
  })
  if (errorCode === 0 && version === 5) producer.moveTo(producerEpoch)
  yield* settle(producer)
}

/** As after an error that a producer can abort (KIP-360). */
function* renewEpoch(dice: Dice, producers: Producers): Script {
  const producer = dice.pick(producers)
  const claim = pickClaim(dice, producer)
  const { transactionState } = yield* settle(producer)
  // Kafka lets a zombie abort its successor's transaction, after which the two logs would differ.
  if (claim.flaw === 'unknown id') return
  if (transactionState === 'Ongoing' && claim.epoch !== producer.epoch) return
  const transactionTimeoutMs = dice.pick([900_000, 900_000, 900_000, 800_000, 900_001, 0])
  const args = { ...claim, version: dice.between(3, 5), transactionTimeoutMs }
  yield {
    name: 'InitProducerId',
    args,
    play: (client) =>
      client.call(InitProducerId, args.version, {
        ...identity(client, args),
        transactionTimeoutMs,
      }),
  }
  producer.moveTo((yield* settle(producer)).producerEpoch)
}

function* describe(dice: Dice, producers: Producers): Script {
  const claim = pickClaim(dice, dice.pick(producers))
  if (claim.flaw === 'none') return
  yield {
    name: 'DescribeTransactions',
    args: claim,
    async play(client) {
      const transactionalIds = [identity(client, claim).transactionalId]
      const answer = await client.call(DescribeTransactions, 0, { transactionalIds })
      return answer.transactionStates.map((state) => ({ ...state, topics: [] }))
    },
  }
}

function* list(dice: Dice, producers: Producers): Script {
  const args = {
    stateFilters: STATES.filter(() => dice.oneIn(4)),
    aliases: producers.map(({ alias }) => alias).filter(() => dice.oneIn(4)),
    durationFilter: dice.pick([-1n, -1n, 3_600_000n]),
    pattern: dice.pick(['.*', '.*', 't.*', 'o', '(']),
  }
  yield {
    name: 'ListTransactions',
    args,
    play: (client) =>
      client.call(ListTransactions, 2, {
        ...args,
        producerIdFilters: args.aliases.map((alias) => client.producerIds.get(alias) ?? -1n),
        transactionalIdPattern: client.name(args.pattern),
      }),
  }
}

const REQUESTS: readonly Move<Producers>[] = [
  [4, addPartitions],
  [3, addOffsets],
  [4, commitOffset],
  [3, fetchOffsets],
  [7, finish],
  [3, renewEpoch],
  [1, (dice, producers) => initialise(dice.pick(producers))],
  [2, describe],
  [2, list],
]

export function* coordination(dice: Dice): Script {
  yield* createTopics(dice)
  yield* fetchOffsets(dice)
  const producers = [yield* startTransactional('one', 1), yield* startTransactional('two', 2)]
  yield* shuffle(dice, producers, REQUESTS, MOVES)
}
