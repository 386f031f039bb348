// What applications do during the faults: produce, transact, hang, and commit offsets.
import { setTimeout as sleep } from 'node:timers/promises'
import {
  AddOffsetsToTxn,
  AddPartitionsToTxn,
  EndTxn,
  OffsetCommit,
  OffsetFetch,
  TxnOffsetCommit,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { only } from '../interop/gateway/wire.ts'
import type { Dice } from '../support/dice.ts'
import { Client, Refusal } from './client.ts'
import type { Sent } from './judge.ts'
import { EVENTS, PLACES, type Transacting, type World, Writer } from './writer.ts'

export type Actor = (world: World, dice: Dice, name: string) => Promise<void>

const ROUNDS = 12
const MAX_REST_MS = 150
const TIMED_OUT: readonly number[] = [ErrorCode.PRODUCER_FENCED, ErrorCode.INVALID_PRODUCER_EPOCH]

function offsetTopics(committedOffset: bigint) {
  return [{ name: EVENTS, partitions: [{ partitionIndex: 0, committedOffset }] }]
}

export async function checkOffset(world: World, client: Client, groupId: string): Promise<void> {
  const topics = [{ name: EVENTS, partitionIndexes: [0] }]
  const answer = await client.call(OffsetFetch, 7, { groupId, topics, requireStable: true })
  const { committedOffset } = only(only(answer.topics).partitions)
  const expected = world.offsets.get(groupId) ?? -1n
  if (committedOffset === expected) return
  throw new Error(`The group ${groupId} has the offset ${committedOffset}, not ${expected}`)
}

export const produce: Actor = async (world, dice, name) => {
  const writer = new Writer(world, dice, name)
  await writer.initialise()
  for (let round = 0; round < ROUNDS; round++) {
    await writer.write(dice.pick(PLACES))
    await sleep(dice.below(MAX_REST_MS))
  }
}

export const commitOffsets: Actor = async (world, dice, groupId) => {
  const client = new Client(world.machine)
  for (let offset = 0n; offset < ROUNDS; offset++) {
    const request = { groupId, generationIdOrMemberEpoch: -1, topics: offsetTopics(offset) }
    await client.call(OffsetCommit, 8, request)
    world.offsets.set(groupId, offset)
    await sleep(dice.below(MAX_REST_MS))
    await checkOffset(world, client, groupId)
  }
}

/** Writes to a few partitions and commits an offset, for the group that has the producer's name. */
async function fill(writer: Writer, dice: Dice, how: Transacting, offset: bigint): Promise<Sent[]> {
  const { transactionalId, isVersion2 } = how
  const { client, identity } = writer
  const written: Sent[] = []
  for (let count = dice.between(1, 3); count > 0; count--) {
    const place = dice.pick(PLACES)
    if (!isVersion2) {
      await client.call(AddPartitionsToTxn, 3, {
        v3AndBelowTransactionalId: transactionalId,
        v3AndBelowProducerId: identity.producerId,
        v3AndBelowProducerEpoch: identity.producerEpoch,
        v3AndBelowTopics: [{ name: place.topic, partitions: [place.partition] }],
      })
    }
    written.push(...(await writer.write(place)))
  }
  const claim = { ...identity, transactionalId, groupId: transactionalId }
  if (!isVersion2) await client.call(AddOffsetsToTxn, 3, claim)
  await client.call(TxnOffsetCommit, isVersion2 ? 5 : 3, { ...claim, topics: offsetTopics(offset) })
  return written
}

export const transact: Actor = async (world, dice, transactionalId) => {
  const how = { transactionalId, transactionTimeoutMs: 600_000, isVersion2: dice.oneIn(2) }
  const writer = new Writer(world, dice, transactionalId, how)
  await writer.initialise()
  for (let round = 0n; round < ROUNDS / 2; round++) {
    const written = await fill(writer, dice, how, round)
    await sleep(dice.below(MAX_REST_MS))
    const ending = dice.pick(['commit', 'commit', 'commit', 'abort', 'abort', 'restart'])
    if (ending === 'restart') await writer.initialise()
    else {
      const request = { ...writer.identity, transactionalId, committed: ending === 'commit' }
      const answer = await writer.client.call(EndTxn, how.isVersion2 ? 5 : 4, request)
      if (how.isVersion2) writer.become(answer)
    }
    if (ending === 'commit') {
      for (const record of written) record.isCommitted = true
      world.offsets.set(transactionalId, round)
    }
    if (dice.oneIn(2)) await checkOffset(world, writer.client, transactionalId)
  }
}

/** Leaves a transaction for its timeout to abort, which may come while it still writes. */
export const hang: Actor = async (world, dice, transactionalId) => {
  const transactionTimeoutMs = dice.between(100, 1000)
  const how = { transactionalId, transactionTimeoutMs, isVersion2: dice.oneIn(2) }
  const writer = new Writer(world, dice, transactionalId, how)
  world.offsets.set(transactionalId, -1n)
  await sleep(dice.below((ROUNDS * MAX_REST_MS) / 2))
  await writer.initialise()
  await fill(writer, dice, how, 1n).catch((error: unknown) => {
    if (!(error instanceof Refusal && TIMED_OUT.includes(error.code))) throw error
  })
}
