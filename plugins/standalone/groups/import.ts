// Takes over the offsets that groups have committed in Kafka.
import type { Dialect, Transaction } from '../../../runtime/services.ts'
import { nowMs } from '../../../runtime/sql/portable.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { groupBy } from '../../../schemas/group-by.ts'
import { CLASSIC } from './classic/kind.ts'
import { EMPTY } from './classic/state.ts'
import { isStorable, MAX_ID_BYTES } from './guards.ts'
import { GroupOffsets, type Offset } from './offsets/store.ts'
import type { Tables } from './tables.ts'

export { GROUP_MIGRATIONS } from './tables.ts'
export const GROUP_TABLES = 'standalone-groups'

export interface ImportedOffset extends Offset {
  readonly groupId: string
}

/** Each group starts empty, so its members are told to join again. Retention counts from now. */
export async function importOffsets(
  transaction: Transaction,
  dialect: Dialect,
  rows: readonly ImportedOffset[],
): Promise<void> {
  for (const [groupId, offsets] of groupBy(rows, (row) => row.groupId)) {
    if (!isStorable(groupId)) {
      const cause = `The id of the group ${groupId} has a NUL or over ${MAX_ID_BYTES} bytes`
      throw new IcebridgeError('invalid', `${cause}. Move its consumers to another, and delete it.`)
    }
    await transaction
      .withTables<Tables>()
      .insertInto('standalone_groups')
      .values({
        group_id: groupId,
        type: CLASSIC.type,
        version: BigInt(CLASSIC.version),
        revision: 'imported',
        state: JSON.stringify(EMPTY),
        empty_since_ms: nowMs(dialect),
      })
      .onConflict((conflict) => conflict.doNothing())
      .execute()
    await new GroupOffsets(transaction, dialect, groupId).commit(offsets)
  }
}
