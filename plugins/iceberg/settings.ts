// The worker's and the topics' settings, and the table name that follows from them.
import {
  choice,
  custom,
  flag,
  integer,
  optional,
  parseSetting,
  type ValuesOf,
} from '../../runtime/settings.ts'
import { isCancelled, type Topic } from '../topics/service.ts'
import { copySettings } from './copy/settings.ts'
import { type Catalog, DROP_WITH_TOPIC, defaultTableName, type TableName } from './service.ts'

const NAME_PART = /^[\p{L}\p{N}_-]{1,255}$/u
const MAX_NAME_LENGTH = 512

function parseDotted(text: string): readonly string[] {
  const parts = text.split('.').map((part) => part.trim())
  if (text.length <= MAX_NAME_LENGTH && parts.every((part) => NAME_PART.test(part))) return parts
  throw new Error(
    `must be names of up to 255 letters, digits, "_" and "-", joined by dots, not "${text}"`,
  )
}

export const workerSettings = {
  'iceberg.namespace': custom('The namespace of new tables.', parseDotted, 'kafka'),
}

const mode = choice(
  "Whether the table is the log's own files (shared), has files of its own (copy), or is absent (none).",
  ['shared', 'copy', 'none'],
  'shared',
)

const SNAPSHOT_RETENTION = 'iceberg.snapshot.retention.ms'

export const topicSettings = {
  'iceberg.mode': mode,
  'iceberg.table': optional(
    custom(
      "The table, as NAMESPACE.NAME or NAME. By default the topic's name in lower case, with other signs as _.",
      parseDotted,
    ),
  ),
  [SNAPSHOT_RETENTION]: integer(
    'How far back time travel reaches in a shared table, or -1 for ever.',
    5 * 86_400_000,
    { min: -1 },
  ),
  [DROP_WITH_TOPIC]: flag(
    'Whether deleting the topic drops its shared table too, files and all. Only in the embedded catalog.',
    false,
  ),
  ...copySettings,
}
export type TopicSettings = ValuesOf<typeof topicSettings>

export function isCopied({ settings }: Topic): boolean {
  return parseSetting('iceberg.mode', mode, settings['iceberg.mode']) === 'copy'
}

export function losesTable(topic: Topic, catalog: Catalog): boolean {
  if (!topic.deleted || isCancelled(topic) || isCopied(topic) || !catalog.drop) return false
  const setting = topicSettings[DROP_WITH_TOPIC]
  return parseSetting(DROP_WITH_TOPIC, setting, topic.settings[DROP_WITH_TOPIC])
}

export function snapshotRetentionMs({ settings }: Topic): number {
  return parseSetting(
    SNAPSHOT_RETENTION,
    topicSettings[SNAPSHOT_RETENTION],
    settings[SNAPSHOT_RETENTION],
  )
}

/** The last part is the table, and any before it are its namespace. */
export function tableNameOf(
  parts: readonly string[],
  namespace: readonly string[] = [],
): TableName {
  return { namespace: parts.length > 1 ? parts.slice(0, -1) : namespace, name: parts.at(-1) ?? '' }
}

/** The name that a topic's settings ask for, if they ask for a table. */
export function wantedName(
  settings: TopicSettings,
  topicName: string,
  namespace: readonly string[],
): TableName | undefined {
  if (settings['iceberg.mode'] === 'none') return undefined
  return tableNameOf(settings['iceberg.table'] ?? [defaultTableName(topicName)], namespace)
}
