// What an OffsetFetch asks about each group.
import { groupBy } from '../../../../schemas/group-by.ts'
import type { Named } from './named-topics.ts'

export type Wanted = Named & { readonly partitionIndexes: readonly number[] }

export interface Question {
  readonly groupId: string
  readonly memberId: string | null
  readonly memberEpoch: number
  /** Null asks for all. */
  readonly topics: readonly Wanted[] | null
}

/** An answer can be large, so a group that is named twice gets one, for all that was asked. */
export function oncePerGroup(questions: readonly Question[]): Question[] {
  return [...groupBy(questions, ({ groupId }) => groupId).values()].map((same) => ({
    ...(same.at(-1) as Question),
    topics: same.some(({ topics }) => topics === null)
      ? null
      : same.flatMap(({ topics }) => topics ?? []),
  }))
}
