// Looks at a consumer group from outside: who owns what, what is committed, and what all have got.
import kafkajs, { type Admin } from 'kafkajs'
import { expect } from 'vitest'
import { check } from '../drivers/checker.ts'
import type { Consumer } from '../drivers/consumer.ts'
import type { Producer } from '../drivers/producer.ts'
import { eventually } from '../support/eventually.ts'

export interface StableGroup {
  readonly assignor: string
  /** Each member's partitions, by member id. */
  readonly shares: Readonly<Record<string, readonly number[]>>
}

const ascending = (left: number, right: number): number => left - right

/** Waits until the group is stable, and its members own so many partitions each, in any order. */
export function settled(admin: Admin, groupId: string, sizes: number[]): Promise<StableGroup> {
  return eventually(async () => {
    const [{ state, protocol, members }] = (await admin.describeGroups([groupId])).groups
    expect(state, groupId).toBe('Stable')
    const shares = Object.fromEntries(
      members.map(({ memberId, memberAssignment }) => {
        const decoded = kafkajs.AssignerProtocol.MemberAssignment.decode(memberAssignment)
        return [
          memberId,
          Object.values(decoded?.assignment ?? {})
            .flat()
            .sort(ascending),
        ]
      }),
    )
    const owned = Object.values(shares)
    expect(owned.map(({ length }) => length).sort(ascending), groupId).toEqual(sizes)
    expect(new Set(owned.flat()).size, 'no partition has two owners').toBe(owned.flat().length)
    return { assignor: protocol, shares }
  })
}

/** By partition, with -1 where nothing is committed. */
export async function committedOffsets(
  admin: Admin,
  groupId: string,
  topic: string,
): Promise<bigint[]> {
  const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [topic] })
  return partitions.sort((a, b) => a.partition - b.partition).map(({ offset }) => BigInt(offset))
}

/** By partition: the offset after the producer's last acknowledged record. */
export function nextOffsets({ acknowledged }: Producer): bigint[] {
  const offsets: bigint[] = []
  for (const { partition, offset } of acknowledged) offsets[partition] = offset + 1n
  return offsets
}

/** Waits until each of the members gets a record that is sent from now on. */
export async function allReceive(members: readonly Consumer[]): Promise<void> {
  const nowMs = BigInt(Date.now())
  await eventually(() => {
    const idle = members.filter(
      ({ received }) => !received.some((each) => each.timestampMs > nowMs),
    )
    expect(idle.map(({ name, errors }) => [name, ...errors])).toEqual([])
  })
}

/**
 * Stops the producer, and expects that the members between them get every record, each member in
 * order. Whoever takes over a partition gets the records since its last commit again.
 */
export async function expectNothingLost(
  producer: Producer,
  members: readonly Consumer[],
): Promise<void> {
  await producer.stop()
  const allowances = { mayRedeliver: true, mayRepeat: () => !producer.storesOnce }
  await eventually(() => {
    const all = members.flatMap(({ received }) => received)
    all.sort((a, b) => Number(a.offset - b.offset))
    expect(check([producer], all, allowances)).toEqual({})
  })
  for (const { name, received } of members) {
    expect(check([producer], received, allowances).reordered, name).toBeUndefined()
  }
  for (const { name, errors } of [producer, ...members]) expect(errors, name).toEqual([])
}
