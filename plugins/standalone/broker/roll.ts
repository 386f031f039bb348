// The roll of broker ids, and who leads what. Any worker serves any id, so a claim only keeps count.
import { crc32 } from 'node:zlib'

export interface Seat {
  readonly brokerId: number
  /** The worker that claimed it last. */
  readonly memberId?: string | undefined
  /** That worker's machine and port. */
  readonly place?: string | undefined
  readonly vacantSinceMs?: number | undefined
  /** It was Kafka's, so its port may be in some client's `bootstrap.servers`. It never lapses. */
  readonly isInherited?: true | undefined
}

export interface Roll {
  /** Of every partition. It rises with each change of the ids, since leaders follow from them. */
  readonly leaderEpoch: number
  /** By rising id. */
  readonly seats: readonly Seat[]
}

export interface Moment {
  readonly memberId: string
  readonly place?: string
  /** It has had no seat yet. */
  readonly isStarting?: boolean
  readonly liveIds: readonly string[]
  readonly nowMs: number
  readonly retentionMs: number
}

/** The first claim makes the epoch 0. */
export const EMPTY_ROLL: Roll = { leaderEpoch: -1, seats: [] }
/** Kafka may hold more elections before the last worker has let go of it. */
const ELECTIONS_MARGIN = 1000

/** Clients ignore metadata whose epoch is below one that they have seen. */
export function inherit(roll: Roll, brokerIds: readonly number[], leaderEpoch: number): Roll {
  return {
    leaderEpoch: Math.max(roll.leaderEpoch, leaderEpoch) + ELECTIONS_MARGIN,
    seats: inOrder([...new Set(brokerIds)].map((brokerId) => ({ brokerId, isInherited: true }))),
  }
}

/** Seats this worker, notes who has left, and drops the ids that nobody has come back to. */
export function review(roll: Roll, moment: Moment): Roll {
  const { memberId, liveIds, nowMs, retentionMs } = moment
  if (!liveIds.includes(memberId)) return roll
  const noted = roll.seats.map((seat) => {
    const isHeld = liveIds.includes(seat.memberId ?? '')
    return { ...seat, vacantSinceMs: isHeld ? undefined : (seat.vacantSinceMs ?? nowMs) }
  })
  const seats = seated(noted, moment).filter(
    ({ isInherited, vacantSinceMs = Infinity }) =>
      isInherited || nowMs < vacantSinceMs + retentionMs,
  )
  const isSame = idsOf({ seats }).join() === idsOf(roll).join()
  return { leaderEpoch: roll.leaderEpoch + (isSame ? 0 : 1), seats }
}

function seated(seats: readonly Seat[], { memberId, place, isStarting }: Moment): readonly Seat[] {
  if (seats.some((seat) => seat.memberId === memberId)) return seats
  // A killed predecessor's lease may not have run out yet. Should that worker be alive after all,
  // it takes another seat, and does not take this one back.
  const former = isStarting ? seats.find((seat) => seat.place === place) : undefined
  const vacant = former ?? seats.find(({ vacantSinceMs }) => vacantSinceMs !== undefined)
  if (vacant !== undefined) {
    return seats.with(seats.indexOf(vacant), {
      ...vacant,
      memberId,
      place,
      vacantSinceMs: undefined,
    })
  }
  const taken = idsOf({ seats })
  let brokerId = 0
  while (taken.includes(brokerId)) brokerId++
  return inOrder([...seats, { brokerId, memberId, place }])
}

function inOrder(seats: readonly Seat[]): Seat[] {
  return seats.toSorted((one, other) => one.brokerId - other.brokerId)
}

export function idsOf({ seats }: Pick<Roll, 'seats'>): number[] {
  return seats.map(({ brokerId }) => brokerId)
}

/** The brokers in the order in which they lead a topic's partitions. The first coordinates a key. */
export function leadersOf(roll: Roll, key: string): (partition: number) => number {
  const first = crc32(key)
  return (partition) => roll.seats[(first + partition) % roll.seats.length]?.brokerId ?? -1
}
