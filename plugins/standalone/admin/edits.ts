// Decides what a client's edits make of a topic's settings, or of the cluster's defaults.
import type { SettingTexts } from '../../../runtime/settings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import {
  applyEdits,
  type Declared,
  DISKLESS_KEY,
  type Edit,
  EditOperation,
  isSwitch,
  kafkasOwn,
  wantsDiskless,
} from '../../topics/service.ts'
import { KAFKA_DEFAULTS, KAFKA_SETTINGS, readKafkaSetting, topicKeyOf } from './kafka-settings.ts'

function invalid(message: string): IcebridgeError {
  return new IcebridgeError('invalid', message)
}

function isRemoval({ configOperation }: Edit): boolean {
  return configOperation === EditOperation.DELETE
}

/**
 * Throws `invalid`. Only what is edited is checked, since a migrated topic may have settings that
 * only an older Kafka knew. The values of declared settings are left to `Topics.check`.
 */
export function editedSettings(
  settings: SettingTexts,
  defaults: SettingTexts,
  edits: readonly Edit[],
  declared: Declared,
): SettingTexts {
  const given = edits.filter((edit) => !isRemoval(edit))
  if (wantsDiskless(given) === false) {
    throw invalid(`Every topic is diskless in a cluster without Kafka. Leave ${DISKLESS_KEY} out.`)
  }
  for (const edit of given) assertApplicable(edit, declared)
  const after = { ...applyEdits(settings, { ...KAFKA_DEFAULTS, ...defaults }, edits) }
  for (const { name } of kafkasOwn(given, declared)) {
    after[name] = readKafkaSetting(name, String(after[name]))
  }
  if (given.some(({ name }) => name === 'remote.storage.enable' && after[name] === 'true')) {
    throw invalid('Every topic is in object storage already. Leave remote.storage.enable out.')
  }
  const lagMs = (key: string): bigint =>
    BigInt(after[key] ?? defaults[key] ?? KAFKA_DEFAULTS[key] ?? 0)
  if (lagMs('min.compaction.lag.ms') > lagMs('max.compaction.lag.ms')) {
    throw invalid('min.compaction.lag.ms must not be above max.compaction.lag.ms.')
  }
  return after
}

export function assertApplicable(edit: Edit, declared: Declared): void {
  if (isRemoval(edit)) return
  const { name, value, configOperation } = edit
  if (value === null) throw invalid(`Null value not supported for topic configs: ${name}`)
  if (configOperation !== EditOperation.APPEND && configOperation !== EditOperation.SUBTRACT) return
  const type = isSwitch(edit) ? 'BOOLEAN' : (KAFKA_SETTINGS.get(name) ?? declared[name])?.type
  if (type !== 'LIST') throw invalid(`${name} is not a list, so it can only be set or deleted.`)
}

/** Edits of broker settings, as edits of the topic settings whose defaults they give. */
export function asTopicEdits(edits: readonly Edit[]): Edit[] {
  return edits.map((edit) => {
    const name = topicKeyOf(edit.name)
    if (name !== undefined) return { ...edit, name }
    const rule = 'Only defaults of topic settings, such as log.retention.ms, change while running'
    throw invalid(`${edit.name.slice(0, 200)} cannot be altered. ${rule}.`)
  })
}
