// Describing and altering the settings of topics, with good values and bad ones.
import { KAFKA_SETTINGS } from '../../../plugins/standalone/admin/kafka-settings.ts'
import { type Edit, EditOperation } from '../../../plugins/topics/service.ts'
import {
  AlterConfigs,
  DescribeConfigs,
  IncrementalAlterConfigs,
} from '../../../schemas/kafka/codec.ts'
import type { Dice } from '../../support/dice.ts'
import type { Script, Step } from '../step.ts'
import { CREATE_BARRIER, kafkasOnly, pickAliases, resourceOf, settled } from './admin-changes.ts'

const KEYS = [...KAFKA_SETTINGS.keys()]
const EDGES = [
  '-3',
  '-2',
  '-1',
  '0',
  '1',
  '4',
  '10',
  '18',
  '23',
  '1048575',
  '1048576',
  '2147483648',
]
const ODD = [
  '',
  'x',
  '0.25',
  '1.5',
  ' 7 ',
  '+5',
  'TRUE',
  'false',
  '9223372036854775808',
  '*',
  '0:1',
]
const GOOD: Readonly<Record<string, readonly string[]>> = {
  'cleanup.policy': ['compact', 'delete', 'compact, delete', 'delete,compact'],
  'compression.type': ['zstd', 'producer'],
  'max.compaction.lag.ms': ['1000', '100000'],
  'min.compaction.lag.ms': ['10', '10000'],
  'message.timestamp.type': ['LogAppendTime', 'CreateTime'],
  'min.cleanable.dirty.ratio': ['1', '0.1'],
  'retention.ms': ['-1', '604800000', '86400000'],
}

export function pickSettings(dice: Dice): Edit[] {
  return Array.from({ length: dice.between(0, 2) }, () => {
    if (dice.oneIn(6)) return { name: dice.pick([...KEYS, 'nonsense']), value: dice.pick(ODD) }
    const [name, values] = dice.pick(Object.entries(GOOD))
    return { name, value: dice.oneIn(30) ? null : dice.pick(values) }
  })
}

function sorted<Item extends { resourceName: string }>(items: Item[]): Item[] {
  return items.sort((one, other) => one.resourceName.localeCompare(other.resourceName))
}

export function* describeConfigs(dice: Dice): Script {
  const args = {
    version: dice.between(1, 4),
    aliases: [...new Set(pickAliases(dice))],
    configurationKeys: dice.pick([null, null, [], ['retention.ms', 'nonsense']]),
    includeSynonyms: dice.oneIn(2),
  }
  yield {
    name: 'DescribeConfigs',
    args,
    async play(client) {
      const { version, aliases, configurationKeys, includeSynonyms } = args
      const resources = aliases.map((one) => ({ ...resourceOf(client, one), configurationKeys }))
      const { results } = await client.call(DescribeConfigs, version, {
        resources,
        includeSynonyms,
      })
      return sorted(results).map((one) => ({ ...one, configs: kafkasOnly(one.configs) }))
    },
  }
}

export function* alterConfigs(dice: Dice): Script {
  const { SET, DELETE, APPEND, SUBTRACT } = EditOperation
  const api = dice.oneIn(4) ? AlterConfigs : IncrementalAlterConfigs
  const aliases = pickAliases(dice)
  const args = {
    version: dice.between(0, 1),
    // Kafka never answers an AlterConfigs that names a resource twice.
    aliases: api === AlterConfigs ? [...new Set(aliases)] : aliases,
    configs: pickSettings(dice).map((edit) => ({
      ...edit,
      configOperation: dice.pick([SET, SET, SET, SET, DELETE, APPEND, SUBTRACT]),
    })),
    validateOnly: dice.oneIn(6),
  }
  yield {
    name: api.name,
    args,
    async play(client) {
      const { version, aliases, configs, validateOnly } = args
      const resources = aliases.map((alias) => ({ ...resourceOf(client, alias), configs }))
      const { responses } = await client.call(api, version, { resources, validateOnly })
      return settled(client, sorted(responses))
    },
  }
}

function tryValues(name: string, values: readonly string[]): Step {
  return {
    name: 'IncrementalAlterConfigs',
    args: { name },
    async play(client) {
      const verdicts: Record<string, { errorCode: number | undefined }> = {}
      for (const value of values) {
        const resources = [{ ...resourceOf(client, 'barrier'), configs: [{ name, value }] }]
        const request = { resources, validateOnly: true }
        const { responses } = await client.call(IncrementalAlterConfigs, 1, request)
        verdicts[value] = { errorCode: responses[0]?.errorCode }
      }
      return verdicts
    },
  }
}

/** Tries every setting with some of the values. */
export function* settingRanges(dice: Dice): Script {
  yield CREATE_BARRIER
  for (const name of KEYS)
    yield tryValues(
      name,
      [...EDGES, ...ODD].filter(() => dice.oneIn(2)),
    )
}
