// Reads: single fetches as they come off the wire, and all that a consumer makes of many.
import { splitBatches } from '../../../schemas/kafka/batch.ts'
import { Fetch, type FetchResponse, NO_BYTES } from '../../../schemas/kafka/codec.ts'
import { takeCommitted } from '../../../schemas/kafka/committed.ts'
import type { KafkaRecord } from '../../../schemas/kafka/records.ts'
import { only } from '../../interop/gateway/wire.ts'
import type { Dice } from '../../support/dice.ts'
import type { Client } from '../client.ts'
import type { Script, Step } from '../step.ts'
import { logStarts, PARTITIONS, pickOffset, pickPartitions, TOPIC } from './topic.ts'

const READ_COMMITTED = 1
export const AMPLE_BYTES = 1 << 20

interface Position {
  readonly partition: number
  readonly fetchOffset: bigint
  readonly partitionMaxBytes: number
  readonly currentLeaderEpoch?: number
  readonly lastFetchedEpoch?: number
}

export interface Fetching {
  readonly version: number
  readonly isolationLevel: number
  readonly partitions: readonly Position[]
  readonly maxBytes?: number
  readonly sessionEpoch?: number
}

function send(client: Client, { version, partitions, ...rest }: Fetching): Promise<FetchResponse> {
  return client.call(Fetch, version, { ...rest, topics: [{ ...client.topic(TOPIC), partitions }] })
}

function pickLimit(dice: Dice): number {
  return dice.pick([0, 1, dice.between(60, 400), dice.between(400, 2000), AMPLE_BYTES, AMPLE_BYTES])
}

/** No partition has had an election, so epoch 1 is yet to come. */
export function pickLeaderEpoch(dice: Dice): number {
  return dice.oneIn(20) ? 1 : dice.pick([-1, 0])
}

export function* fetchOnce(dice: Dice): Script {
  const partitions: Position[] = []
  for (const partition of pickPartitions(dice)) {
    partitions.push({
      partition,
      fetchOffset: yield* pickOffset(dice, partition),
      partitionMaxBytes: pickLimit(dice),
      currentLeaderEpoch: pickLeaderEpoch(dice),
      lastFetchedEpoch: dice.pick([-1, -1, 0]),
    })
  }
  const args: Fetching = {
    version: dice.between(4, 18),
    isolationLevel: dice.below(2),
    maxBytes: dice.oneIn(3) ? pickLimit(dice) : AMPLE_BYTES,
    sessionEpoch: dice.oneIn(20) ? 0 : -1,
    partitions,
  }
  const starts = yield* logStarts()
  yield { name: 'Fetch', args: { ...args, starts }, play: (client) => send(client, args) }
}

/** The records that a `read_committed` consumer gets from there on, and where it comes to rest. */
export function consume(start: Position): Step {
  return {
    name: 'consume',
    args: start,
    async play(client) {
      const received: KafkaRecord[] = []
      for (let position = start.fetchOffset; ; ) {
        const partitions = [{ ...start, fetchOffset: position }]
        const answer = await send(client, {
          version: 12,
          isolationLevel: READ_COMMITTED,
          partitions,
        })
        const { errorCode, records, abortedTransactions } = only(only(answer.responses).partitions)
        const batches = splitBatches(records ?? NO_BYTES)
        const taken = takeCommitted(batches, abortedTransactions ?? [], position, Infinity)
        if (taken.next === position) return { errorCode, position, received }
        received.push(...taken.records)
        position = taken.next
      }
    },
  }
}

export function* consumeFromAnywhere(dice: Dice): Script {
  const partition = dice.pick(PARTITIONS)
  const fetchOffset = yield* pickOffset(dice, partition)
  yield consume({ partition, fetchOffset, partitionMaxBytes: pickLimit(dice) })
}
