// Reads the committed offsets of all groups at once, for those who watch them.
import type { Database } from '../../../../runtime/services.ts'
import type { Tables } from '../tables.ts'

export interface StoredOffset {
  readonly groupId: string
  readonly topicId: string
  readonly partition: number
  readonly offset: bigint
}

/** In the order of the groups' ids, and of one topic if it is given. No login or ACL applies. */
export async function storedOffsets(
  database: Database,
  topicId: string | undefined,
  limit: number,
): Promise<StoredOffset[]> {
  const all = database.sql
    .withTables<Tables>()
    .selectFrom('standalone_offsets')
    .select(['group_id', 'topic_id', 'partition', 'committed_offset'])
    .where('committed_offset', '>=', 0n)
    .orderBy('group_id')
    .limit(limit)
  const rows = await (topicId === undefined ? all : all.where('topic_id', '=', topicId)).execute()
  return rows.map((row) => ({
    groupId: row.group_id,
    topicId: row.topic_id,
    partition: Number(row.partition),
    offset: row.committed_offset,
  }))
}
