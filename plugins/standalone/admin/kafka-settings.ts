// Kafka's topic settings, with the types, defaults and ranges that they have in Kafka 4.2.
import type { SettingTexts } from '../../../runtime/settings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { ConfigType } from '../../../schemas/kafka/configs.ts'
import { itemsOf } from '../../topics/service.ts'

interface Values {
  readonly type: keyof typeof ConfigType
  /** Completes the sentence "It must be …". */
  readonly expected: string
  /** The value as Kafka prints it, or nothing for one that Kafka refuses. */
  read(text: string): string | undefined
}

export interface KafkaSetting extends Values {
  readonly fallback: string
  /** The broker setting that gives its default. */
  readonly brokerKey: string | undefined
}

const MAX_INT = 2n ** 31n - 1n
const MAX_LONG = 2n ** 63n - 1n

function whole(type: 'INT' | 'LONG', min: bigint, max: bigint): Values {
  const fits = (text: string): boolean =>
    /^[+-]?\d{1,40}$/.test(text) && BigInt(text) >= min && BigInt(text) <= max
  const read: Values['read'] = (text) => (fits(text) ? String(BigInt(text)) : undefined)
  return { type, expected: `a whole number from ${min} to ${max}`, read }
}

function oneOf(...words: string[]): Values {
  const read: Values['read'] = (text) => words.find((word) => word === text)
  return { type: 'STRING', expected: `one of ${words.join(', ')}`, read }
}

function listOf(pattern: RegExp, expected: string): Values {
  const read: Values['read'] = (text) => {
    const list = [...new Set(itemsOf(text))].join(',')
    return pattern.test(list) ? list : undefined
  }
  return { type: 'LIST', expected, read }
}

const int = (min: bigint, max = MAX_INT): Values => whole('INT', min, max)
const long = (min: bigint): Values => whole('LONG', min, MAX_LONG)
const POLICIES = listOf(/^((compact|delete)(,|$))*$/, 'compact, delete or both')
const REPLICAS = listOf(/^(\*|(\d+:\d+(,|$))*)$/, '* or a list of PARTITION:BROKER')
const CODECS = oneOf('uncompressed', 'zstd', 'lz4', 'snappy', 'gzip', 'producer')
const FLAG: Values = {
  type: 'BOOLEAN',
  expected: 'true or false',
  read: (text) => ['true', 'false'].find((word) => word === text.toLowerCase()),
}
const GZIP_LEVEL: Values = {
  type: 'INT',
  expected: 'from 1 to 9, or -1',
  read: (text) => (text === '-1' ? text : int(1n, 9n).read(text)),
}
const RATIO: Values = {
  type: 'DOUBLE',
  expected: 'a number from 0 to 1',
  read(text) {
    const ratio = Number(text)
    if (!/^\+?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) || ratio > 1) return undefined
    return Number.isInteger(ratio) ? ratio.toFixed(1) : String(ratio)
  },
}

type Row = [key: string, values: Values, fallback: string | bigint | number, brokerKey?: string]

const ROWS: readonly Row[] = [
  ['cleanup.policy', POLICIES, 'delete', 'log.cleanup.policy'],
  ['compression.gzip.level', GZIP_LEVEL, -1, 'compression.gzip.level'],
  ['compression.lz4.level', int(1n, 17n), 9, 'compression.lz4.level'],
  ['compression.type', CODECS, 'producer', 'compression.type'],
  ['compression.zstd.level', int(-131_072n, 22n), 3, 'compression.zstd.level'],
  ['delete.retention.ms', long(0n), 86_400_000, 'log.cleaner.delete.retention.ms'],
  ['file.delete.delay.ms', long(0n), 60_000, 'log.segment.delete.delay.ms'],
  ['flush.messages', long(1n), MAX_LONG, 'log.flush.interval.messages'],
  ['flush.ms', long(0n), MAX_LONG, 'log.flush.interval.ms'],
  ['follower.replication.throttled.replicas', REPLICAS, ''],
  ['index.interval.bytes', int(0n), 4096, 'log.index.interval.bytes'],
  ['leader.replication.throttled.replicas', REPLICAS, ''],
  ['local.retention.bytes', long(-2n), -2, 'log.local.retention.bytes'],
  ['local.retention.ms', long(-2n), -2, 'log.local.retention.ms'],
  ['max.compaction.lag.ms', long(1n), MAX_LONG, 'log.cleaner.max.compaction.lag.ms'],
  ['max.message.bytes', int(0n), 1_048_588, 'message.max.bytes'],
  ['message.timestamp.after.max.ms', long(0n), 3_600_000, 'log.message.timestamp.after.max.ms'],
  ['message.timestamp.before.max.ms', long(0n), MAX_LONG, 'log.message.timestamp.before.max.ms'],
  [
    'message.timestamp.type',
    oneOf('CreateTime', 'LogAppendTime'),
    'CreateTime',
    'log.message.timestamp.type',
  ],
  ['min.cleanable.dirty.ratio', RATIO, 0.5, 'log.cleaner.min.cleanable.ratio'],
  ['min.compaction.lag.ms', long(0n), 0, 'log.cleaner.min.compaction.lag.ms'],
  ['min.insync.replicas', int(1n), 1, 'min.insync.replicas'],
  ['preallocate', FLAG, 'false', 'log.preallocate'],
  ['remote.log.copy.disable', FLAG, 'false'],
  ['remote.log.delete.on.disable', FLAG, 'false'],
  ['remote.storage.enable', FLAG, 'false'],
  ['retention.bytes', long(-MAX_LONG - 1n), -1, 'log.retention.bytes'],
  ['retention.ms', long(-1n), 604_800_000, 'log.retention.ms'],
  ['segment.bytes', int(1_048_576n), 1_073_741_824, 'log.segment.bytes'],
  ['segment.index.bytes', int(4n), 10_485_760, 'log.index.size.max.bytes'],
  ['segment.jitter.ms', long(0n), 0, 'log.roll.jitter.ms'],
  ['segment.ms', long(1n), 604_800_000, 'log.roll.ms'],
  ['unclean.leader.election.enable', FLAG, 'false', 'unclean.leader.election.enable'],
]

export const KAFKA_SETTINGS: ReadonlyMap<string, KafkaSetting> = new Map(
  ROWS.map(([key, values, fallback, brokerKey]) => [
    key,
    { ...values, fallback: String(fallback), brokerKey },
  ]),
)

export const KAFKA_DEFAULTS: SettingTexts = Object.fromEntries(
  [...KAFKA_SETTINGS].map(([key, { fallback }]) => [key, fallback]),
)

/** The topic setting whose default a broker setting gives. */
export function topicKeyOf(brokerKey: string): string | undefined {
  return ROWS.find((row) => row[3] === brokerKey)?.[0]
}

/** The value as Kafka prints it. Throws `invalid` where Kafka would refuse it. */
export function readKafkaSetting(key: string, text: string): string {
  const setting = KAFKA_SETTINGS.get(key)
  if (setting === undefined) {
    throw new IcebridgeError('invalid', `Unknown topic config name: ${key.slice(0, 200)}`)
  }
  const value = setting.read(text.trim())
  if (value !== undefined) return value
  const problem = `Invalid value ${text.slice(0, 200)} for configuration ${key}`
  throw new IcebridgeError('invalid', `${problem}: it must be ${setting.expected}.`)
}
