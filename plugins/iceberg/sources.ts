// Tells a reader which topic feeds a table, and where in its log the table ends.
import { isKind } from '../../schemas/errors.ts'
import { currentSchema, newMetadata, type TableMetadata } from '../../schemas/iceberg/metadata.ts'
import { highestFieldId, schemaOf } from '../../schemas/iceberg/schema.ts'
import type { Topics } from '../topics/service.ts'
import { checkHistory, LAST_TOPIC_FIELD, offsetsIn, ownerProperties } from './copy/properties.ts'
import { grownSchema, topicSchema } from './copy/schema-growth.ts'
import type { Ledger } from './ledger.ts'
import { belongsTo, isOurSnapshotCurrent } from './properties.ts'
import type { TableSource, TableSources } from './service.ts'
import { isCopied } from './settings.ts'

interface Parts {
  readonly topics: Topics
  readonly ledger: Ledger
  readonly installationId: string
  readonly namespace: readonly string[]
}

export function tableSources({ topics, ledger, installationId, namespace }: Parts): TableSources {
  const all: TableSources['all'] = async () => {
    await topics.refresh()
    const entries = await ledger.entries()
    return topics.all().flatMap((topic) => {
      const name = entries.get(topic.id)?.name ?? ledger.wantedName(topic)
      return name && !topic.deleted ? { topic, name } : []
    })
  }
  return {
    namespace,
    all,
    sourceOf(topic, metadata): TableSource | undefined {
      const isCopy = isCopied(topic)
      if (metadata === undefined) return { topic, isCopy, offsets: new Map() }
      if (!belongsTo(metadata, topic.id, installationId, isCopy ? 'copy' : 'shared'))
        return undefined
      const isIntact = isCopy ? hasOurHistory(metadata) : isOurSnapshotCurrent(metadata)
      return { topic, isCopy, offsets: isIntact ? offsetsIn(metadata) : undefined }
    },
    grown({ topic, isCopy }, metadata, columns) {
      const schema = isCopy ? topicSchema(columns) : schemaOf(columns)
      const offered = { [LAST_TOPIC_FIELD]: String(highestFieldId(schema)) }
      if (metadata === undefined) {
        const properties = { ...ownerProperties(topic, installationId, new Map()), ...offered }
        return newMetadata({ location: '', schema, properties }, '', 0)
      }
      const lastOffered = metadata.properties[LAST_TOPIC_FIELD]
      // An adopted table keeps its schema.
      if (isCopy && lastOffered === undefined) return metadata
      const last = { table: metadata['last-column-id'], topic: Number(lastOffered) }
      const grown = isCopy ? grownSchema(currentSchema(metadata), schema, last) : schema
      const id = Math.max(...metadata.schemas.map((each) => each['schema-id'])) + 1
      return {
        ...metadata,
        schemas: [...metadata.schemas, { ...grown, 'schema-id': id }],
        'current-schema-id': id,
        'last-column-id': Math.max(last.table, highestFieldId(grown)),
        properties: { ...metadata.properties, ...offered },
      }
    },
  }
}

function hasOurHistory(metadata: TableMetadata): boolean {
  try {
    checkHistory(metadata)
    return true
  } catch (error) {
    if (isKind(error, 'conflict')) return false
    throw error
  }
}
