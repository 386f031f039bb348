// Commits, fetches and deletes a group's offsets, inside transactions and outside.
import {
  AddOffsetsToTxn,
  OffsetCommit,
  OffsetDelete,
  OffsetFetch,
  TxnOffsetCommit,
} from '../../../schemas/kafka/codec.ts'
import type { Dice } from '../../support/dice.ts'
import type { Client } from '../client.ts'
import type { Script } from '../step.ts'
import { end, settle } from './coordinator.ts'
import { type Group, identity, pickClaim, step } from './group.ts'
import { CLASSIC_TOPIC, NO_SUCH_PARTITION, TOPIC } from './topic.ts'

const UNKNOWN_TOPIC_ID = 'BBBBBBBBBBBBBBBBBBBBBA'
const METADATA = [null, '', 'note', 'nul \0 and é', 'x'.repeat(4096), 'x'.repeat(4097)]

function pickTopics(dice: Dice) {
  const aliases = dice.pick([[TOPIC], [CLASSIC_TOPIC], [TOPIC, CLASSIC_TOPIC], [TOPIC, 'absent']])
  return aliases.map((alias) => ({
    alias,
    partitions: dice.pick([[0], [1], [0, 1], [1, NO_SUCH_PARTITION]]).map((partitionIndex) => ({
      partitionIndex,
      committedOffset: BigInt(dice.between(-1, 1000)),
      committedLeaderEpoch: dice.between(-1, 2),
      committedMetadata: dice.pick(METADATA),
    })),
  }))
}

function named(client: Client, topics: ReturnType<typeof pickTopics>) {
  return topics.map(({ alias, partitions }) => ({
    name: client.name(alias),
    topicId: client.topicIds.get(alias) ?? UNKNOWN_TOPIC_ID,
    partitions,
    partitionIndexes: partitions.map(({ partitionIndex }) => partitionIndex),
  }))
}

/** Answers by id have no names to be sorted by. */
function sortedByAlias<T extends { topicId: string }>(client: Client, topics: T[]): T[] {
  const aliasOf = ({ topicId }: T): string => client.aliasOf(topicId)
  return topics.sort((one, other) => aliasOf(one).localeCompare(aliasOf(other)))
}

export function* commit(dice: Dice, group: Group): Script {
  const args = { version: dice.between(2, 10), ...pickClaim(dice, group), topics: pickTopics(dice) }
  yield step('OffsetCommit', args, async (client, groupId) => {
    const { topics } = await client.call(OffsetCommit, args.version, {
      groupId,
      ...identity(client, args),
      generationIdOrMemberEpoch: args.generationId,
      topics: named(client, args.topics),
    })
    return sortedByAlias(client, topics)
  })
}

export function* fetchOffsets(dice: Dice): Script {
  const version = dice.between(1, 10)
  const wanted = version > 1 && dice.oneIn(3) ? null : pickTopics(dice)
  const requireStable = dice.oneIn(2)
  yield step('OffsetFetch', { version, wanted, requireStable }, async (client, groupId) => {
    const one = { groupId, topics: wanted && named(client, wanted) }
    const request = { ...one, groups: [one], requireStable }
    const answer = await client.call(OffsetFetch, version, request)
    for (const { topics } of answer.groups) sortedByAlias(client, topics)
    return answer
  })
}

export function* deleteOffsets(dice: Dice): Script {
  const topics = pickTopics(dice)
  yield step('OffsetDelete', { topics }, (client, groupId) =>
    client.call(OffsetDelete, 0, { groupId, topics: named(client, topics) }),
  )
}

export function* commitInTransaction(dice: Dice, group: Group): Script {
  const { producer } = group
  const { alias, epoch, transactionVersion } = producer
  const asProducer = (client: Client, groupId: string) => ({
    groupId,
    transactionalId: client.name(alias),
    producerId: client.producerIds.get(alias),
    producerEpoch: epoch,
  })
  yield step('AddOffsetsToTxn', { epoch }, (client, groupId) =>
    client.call(AddOffsetsToTxn, 3, asProducer(client, groupId)),
  )
  const version = transactionVersion === 2 ? 5 : dice.between(0, 4)
  const args = { version, ...pickClaim(dice, group), topics: pickTopics(dice) }
  yield step('TxnOffsetCommit', args, (client, groupId) =>
    client.call(TxnOffsetCommit, version, {
      ...asProducer(client, groupId),
      ...identity(client, args),
      generationId: args.generationId,
      topics: named(client, args.topics),
    }),
  )
  for (let count = dice.between(1, 3); count > 0; count--) {
    yield* dice.pick([fetchOffsets, fetchOffsets, commit, deleteOffsets])(dice, group)
  }
  yield* end(dice, producer)
  yield* settle(producer)
  yield* fetchOffsets(dice)
}
