// Finds where a query goes on, and refuses to if that would repeat or lose rows.
import type { ConnectorContext } from '../../../runtime/plugin.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Query, Relation } from '../../../schemas/sql/relation.ts'
import type { Needs } from '../needs.ts'
import type { InputMark } from './checkpoint.ts'
import { openCheckpoint, readCheckpoint, type Stored } from './checkpoints.ts'
import { withEdits } from './offsets.ts'
import type { QueryConfig } from './settings.ts'

export type QueryContext = ConnectorContext<QueryConfig, Needs>
export type Derived = Relation & { readonly query: Query }

export interface Start extends Stored {
  readonly inputs: readonly InputMark[]
  /** By partition, where the output ends. */
  readonly ends: readonly bigint[]
}

export async function resume(context: QueryContext, relation: Derived): Promise<Start> {
  const { services: needs, connector, lease, config } = context
  const { id, outputTopicId } = relation.query
  const stored = await openCheckpoint(needs, id)
  const shown = await needs.connectorOffsets.read(connector)
  const ends = (await needs.log.bounds(outputTopicId)).map(({ highWatermark }) => highWatermark)
  if ((await readCheckpoint(needs, id))?.sequence !== stored.sequence) {
    throw new IcebridgeError('unavailable', 'An earlier commit has only now arrived.')
  }
  const expected = stored.checkpoint.outputs.map(({ end }) => BigInt(end))
  const refusal = judgeOutput(relation, expected, ends, config['output.accept.end'])
  if (refusal !== undefined) throw new IcebridgeError('conflict', refusal)

  if (stored.sequence === 0n && shown.length > 0) {
    // They are those of a dropped query with the same name.
    const forgotten = shown.map(({ partition }) => ({ partition, offset: null }))
    await needs.connectorOffsets.commit(connector, lease, forgotten)
  }
  return { ...stored, ends, inputs: withEdits(stored.checkpoint.inputs, shown) }
}

/** Why the query may not write on, if its output does not end where its checkpoint says. */
export function judgeOutput(
  { name, topic }: Pick<Relation, 'name' | 'topic'>,
  expected: readonly bigint[],
  ends: readonly bigint[],
  acceptedEnd: number | undefined,
): string | undefined {
  if (ends.length === 0) {
    return `The output topic ${topic} has been deleted. Drop ${name} and create it again.`
  }
  const partition = ends.findIndex((end, index) => end !== (expected[index] ?? 0n))
  const total = ends.reduce((sum, end) => sum + end, 0n)
  if (partition === -1 || Number(total) === acceptedEnd) return undefined
  const [found = 0n, left = 0n] = [ends[partition], expected[partition]]
  const cause =
    found > left
      ? 'Either the database was restored from a backup, and going on would repeat rows, or another producer has written to the topic.'
      : 'Rows that it wrote are gone, and going on would not write them again.'
  return `Partition ${partition} of ${topic} ends at offset ${found}, but the query ${name} left it at ${left}. ${cause} For an exact result, drop ${name} with its topic and create it again. To go on as it is, set output.accept.end=${total} on its connector.`
}
