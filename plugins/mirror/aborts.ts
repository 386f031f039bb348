// Ends the transactions whose markers may lie in a gap that a mirror is told to pass. No I/O.
import { IcebridgeError } from '../../schemas/errors.ts'
import { encodeMarker } from '../../schemas/kafka/marker.ts'
import type { ProducerView } from '../diskless/service.ts'

const ABORT = { isCommit: false, coordinatorEpoch: -1 }

export interface Gap {
  readonly partition: number
  readonly from: bigint
  readonly to: bigint
  readonly leaderEpoch: number
}

/**
 * Their outcome is lost, so they count as aborted. Left open, each would hold the table back, and
 * then share the fate of its producer's next transaction.
 */
export function abortsInGap(producers: readonly ProducerView[], gap: Gap): Buffer {
  const { partition, from, to, leaderEpoch } = gap
  const open = producers.filter(({ openedAt }) => openedAt !== undefined)
  if (to <= from) return Buffer.alloc(0)
  if (from + BigInt(open.length) > to) {
    const message = `The gap in partition ${partition} is too small to end its ${open.length} open transactions. The mirror goes on when Kafka has deleted more.`
    throw new IcebridgeError('invalid', message)
  }
  const markers = open.map(({ producerId, producerEpoch }, index) =>
    encodeMarker(ABORT, BigInt(Date.now()), {
      baseOffset: from + BigInt(index),
      leaderEpoch,
      producerId,
      producerEpoch,
    }),
  )
  return Buffer.concat(markers)
}
