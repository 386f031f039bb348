// Makes an existing table a topic's copy table.
import type { Database, Transaction } from '../../../runtime/services.ts'
import { parseSettings } from '../../../runtime/settings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { currentSchema, type TableMetadata } from '../../../schemas/iceberg/metadata.ts'
import type { Field, Schema } from '../../../schemas/iceberg/schema.ts'
import type { Topic } from '../../topics/service.ts'
import { appliedOrThrow, snapshotCommit } from '../commit-plan.ts'
import { filesOf } from '../confinement.ts'
import { belongsTo, SOURCE_OFFSETS, TOPIC_ID } from '../properties.ts'
import { type CopyTables, qualified, type TableName, type Takeover } from '../service.ts'
import { isCopied, topicSettings } from '../settings.ts'
import type { CopyServices } from './needs.ts'
import {
  FIRST_OFFSETS,
  LAST_TOPIC_FIELD,
  offsetsIn,
  ownerProperties,
  progressProperties,
  sameOffsets,
} from './properties.ts'
import { copyPlan, keyProblem, layoutProperties, schemaUpdates } from './shape-plan.ts'
import { CopySnapshot } from './snapshot.ts'

type Services = Omit<CopyServices, 'storage' | 'parquet'> & { readonly database: Database }

const POSITION_COLUMNS = [
  { name: '_kafka_partition', type: 'int' },
  { name: '_kafka_offset', type: 'long' },
]

export function copyTables(services: Services): CopyTables {
  const { catalog, ledger } = services
  return {
    takeOver: (topic, takeover) => takeOver(services, topic, takeover),
    keyProblem: problemOf,
    planOf: (topic, table) =>
      copyPlan(table, parseSettings(topicSettings, topic.settings), topic.name),
    async firstOffsets(topic) {
      const entry = await ledger.copyEntry(topic.id)
      const table = entry && (await catalog.load(entry.name))
      const first = table && offsetsIn(table.metadata, FIRST_OFFSETS)
      const partitions = Array.from({ length: topic.partitions }, (_, partition) => partition)
      return new Map(partitions.map((partition) => [partition, first?.get(partition) ?? 0n]))
    },
    readFile: (table, url, range) => filesOf(services, table).get(url, range),
  }
}

function problemOf(topic: Topic, metadata: TableMetadata): string | undefined {
  return keyProblem(parseSettings(topicSettings, topic.settings), withPositions(metadata))
}

async function takeOver(services: Services, topic: Topic, takeover: Takeover): Promise<void> {
  const { catalog, database, ledger, installation, offsets, topics } = services
  const { name } = takeover
  const changes = { ...takeover.settings, 'iceberg.mode': 'copy', 'iceberg.table': qualified(name) }
  parseSettings(topicSettings, changes)
  let metadata = (await catalog.load(name))?.metadata
  if (metadata?.['table-uuid'] !== takeover.tableUuid) throw changed(name)
  const settled = { ...topic, settings: { ...topic.settings, ...changes } }
  const problem = problemOf(settled, metadata)
  if (problem !== undefined) throw new IcebridgeError('conflict', problem)
  const checkEpoch = async (transaction: Transaction): Promise<void> => {
    if ((await topics.epochsIn(transaction, [topic.id])).get(topic.id) === topic.epoch) return
    const message = `${topic.name} has just been cancelled, deleted or rerouted. Adopt again once that has ended.`
    throw new IcebridgeError('conflict', message)
  }
  await database.transaction(checkEpoch)
  const isOurs = belongsTo(metadata, topic.id, installation.id, 'copy')
  const entry = await ledger.copyEntry(topic.id)
  const isHeld = entry?.progress?.tableUuid === takeover.tableUuid
  const begun = isOurs ? offsetsIn(metadata, isHeld ? FIRST_OFFSETS : SOURCE_OFFSETS) : undefined
  if (begun === undefined || !sameOffsets(begun, takeover.offsets)) {
    checkTakeover(metadata, takeover, isOurs)
    metadata = await markAsOurs(services, settled, metadata, takeover)
  }
  // A topic that waits for this table writes as soon as it has it.
  if (isCopied(topic) && entry === undefined) await topics.configure(topic.id, changes)
  await ledger.copies.assign({ topicId: topic.id, name, metadata }, checkEpoch)
  await topics.configure(topic.id, changes)
  // Only now, as the committer of a shared table, or of none, would apply the hold at once.
  await offsets.holdLog(topic.id)
}

function checkTakeover(metadata: TableMetadata, takeover: Takeover, isOurs: boolean): void {
  const { name, offsets, snapshotId } = takeover
  if (metadata['current-snapshot-id'] !== snapshotId) throw changed(name)
  if (!isOurs && metadata.properties[TOPIC_ID] !== undefined) {
    throw new IcebridgeError(
      'conflict',
      `Icebridge already fills ${qualified(name)} from ${metadata.properties['icebridge.topic']}. If that has ended and it is a copy table, remove its property ${TOPIC_ID}.`,
    )
  }
  for (const [partition, offset] of isOurs ? offsetsIn(metadata) : []) {
    if ((offsets.get(partition) ?? 0n) >= offset) continue
    throw new IcebridgeError(
      'conflict',
      `Icebridge has filled ${qualified(name)} up to offset ${offset} of partition ${partition}. Going on from an earlier one would repeat rows. Adopt it from the offsets in its property ${SOURCE_OFFSETS} or later ones, for example through a group that is set to them.`,
    )
  }
}

/** Offsets only ever move with a snapshot, here an empty one, so of two rivals one is refused. */
async function markAsOurs(
  services: Services,
  topic: Topic,
  metadata: TableMetadata,
  { name, offsets, summary }: Takeover,
): Promise<TableMetadata> {
  const { catalog, installation } = services
  const empty = await new CopySnapshot(filesOf(services, metadata), metadata).write([])
  const snapshot = { ...empty, summary: { ...summary, ...empty.summary } }
  const { requirements, updates } = snapshotCommit(metadata, snapshot, {
    ...ownerProperties(topic, installation.id, offsets),
    ...layoutProperties(parseSettings(topicSettings, topic.settings)),
    ...progressProperties(offsets, snapshot),
  })
  const columns = schemaUpdates(metadata, withPositions(metadata))
  const keepSchema = { action: 'remove-properties', removals: [LAST_TOPIC_FIELD] } as const
  const result = await catalog.commit(name, {
    requirements,
    updates: [...columns, ...updates, keepSchema],
  })
  if (result.outcome === 'applied') return result.table.metadata
  const latest = (await catalog.load(name))?.metadata
  if (latest?.snapshots.some((each) => each['snapshot-id'] === snapshot['snapshot-id'])) {
    return latest
  }
  if (latest?.['current-snapshot-id'] !== metadata['current-snapshot-id']) throw changed(name)
  return appliedOrThrow(result).metadata
}

function withPositions(metadata: TableMetadata): Schema {
  const schema = currentSchema(metadata)
  const added = POSITION_COLUMNS.filter(
    ({ name }) => !schema.fields.some((field) => field.name.toLowerCase() === name),
  ).map(
    (column, index): Field => ({
      id: metadata['last-column-id'] + 1 + index,
      required: false,
      ...column,
    }),
  )
  return { ...schema, fields: [...schema.fields, ...added] }
}

function changed(name: TableName): IcebridgeError {
  return new IcebridgeError(
    'conflict',
    `${qualified(name)} has changed since its offsets were found. Stop whatever writes to it, and try again.`,
  )
}
