// The table and the topic settings that an adoption asks for.

import { parseSetting, type SettingTexts } from '../../../runtime/settings.ts'
import type { ColumnSources } from '../../../schemas/copy/plan.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { nearest } from '../../../schemas/nearest.ts'
import { qualified, type TableName } from '../../iceberg/service.ts'
import type { Topic, Topics } from '../../topics/service.ts'
import { tidied } from '../plan/given-settings.ts'
import type { Source } from './source.ts'

export const SOURCES = 'iceberg.column.sources'

type Declared = ReturnType<Topics['declared']>

/** The value of one of Icebridge's topic settings, whose type its own plugin declares. */
export function settingOf<T>(declared: Declared, settings: SettingTexts, key: string): T {
  const setting = declared[key]
  if (setting !== undefined) return parseSetting(key, setting, settings[key]) as T
  throw new IcebridgeError(
    'invalid',
    `${key} is none of Icebridge's topic settings. Did you mean ${nearest(key, Object.keys(declared))}? Change Kafka's own with migrate --set.`,
  )
}

export function tableNamed(declared: Declared, text: string): TableName {
  const parts = settingOf<string[] | undefined>(
    declared,
    { 'iceberg.table': text },
    'iceberg.table',
  )
  const name = parts?.at(-1)
  if (name && parts && parts.length > 1) return { namespace: parts.slice(0, -1), name }
  throw new IcebridgeError('invalid', `--table must be NAMESPACE.NAME, not "${text}".`)
}

/** What `--set` gives, and what follows from `--table` and `--from`. */
export function changesFor(
  declared: Declared,
  known: Topic | undefined,
  { name, source, given }: { name: TableName; source: Source; given: SettingTexts },
): SettingTexts {
  const changes: Record<string, string> = { ...tidied(given) }
  // Those of a new mirror are checked as `migrate` checks them.
  if (known) for (const key of Object.keys(changes)) settingOf(declared, changes, key)
  for (const [key, value] of Object.entries({
    'iceberg.mode': 'copy',
    'iceberg.table': qualified(name),
  })) {
    if ((changes[key] ?? value).toLowerCase() !== value.toLowerCase()) {
      throw new IcebridgeError('invalid', `adopt sets ${key}=${value}. Leave it out of --set.`)
    }
    changes[key] = value
  }
  if (source.kind === 'columns') {
    const sources = settingOf<ColumnSources | undefined>(
      declared,
      { ...known?.settings, ...changes },
      SOURCES,
    )
    const all = {
      [source.partition]: '_kafka_partition',
      [source.offset]: '_kafka_offset',
      ...sources,
    }
    changes[SOURCES] = Object.entries(all)
      .map((pair) => pair.join('='))
      .join(',')
  }
  return changes
}
