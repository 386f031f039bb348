// What the admin steps share: their topics, and a way to know that a broker has seen a change.
import {
  CreateTopics,
  DescribeConfigs,
  IncrementalAlterConfigs,
} from '../../../schemas/kafka/codec.ts'
import { ConfigResource } from '../../../schemas/kafka/configs.ts'
import { only } from '../../interop/gateway/wire.ts'
import type { Dice } from '../../support/dice.ts'
import { eventually } from '../../support/eventually.ts'
import { type Client, PATIENCE } from '../client.ts'
import type { Step } from '../step.ts'

export const TIMEOUT_MS = 60_000

const BARRIER = 'barrier'
/** Kafka takes the first two for one name. The first and third want the same table. */
const LEGAL = ['a.b', 'a_b', 'A-B', 'c']
const ILLEGAL = ['with space', 'é', 'x'.repeat(240)]

let barriers = 0

export function pickAliases(dice: Dice): string[] {
  const pick = (): string => dice.pick(dice.oneIn(12) ? ILLEGAL : LEGAL)
  return dice.oneIn(5) ? [pick(), pick()] : [pick()]
}

export function resourceOf(client: Client, alias: string) {
  return { resourceType: ConfigResource.TOPIC, resourceName: client.name(alias) }
}

export const CREATE_BARRIER: Step = {
  name: 'CreateTopics',
  args: { alias: BARRIER },
  async play(client) {
    const topics = [{ name: client.name(BARRIER), numPartitions: 1, replicationFactor: 1 }]
    const response = await client.call(CreateTopics, 7, { topics, timeoutMs: TIMEOUT_MS })
    return only(response.topics).errorCode
  },
}

/** A broker learns of changes after its controller has answered, but in their order. */
export async function settled<Answer>(client: Client, answer: Answer): Promise<Answer> {
  const resource = resourceOf(client, BARRIER)
  const mark = { name: 'retention.ms', value: String(++barriers) }
  await client.call(IncrementalAlterConfigs, 1, { resources: [{ ...resource, configs: [mark] }] })
  const resources = [{ ...resource, configurationKeys: [mark.name] }]
  await eventually(async () => {
    const { results } = await client.call(DescribeConfigs, 4, { resources })
    return only(results).configs[0]?.value === mark.value
  }, PATIENCE)
  return answer
}

/** Icebridge's own settings follow Kafka's, and begin with this one. */
export function kafkasOnly<Entry extends { name: string }>(entries: readonly Entry[]): Entry[] {
  const first = entries.findIndex(({ name }) => name === 'diskless.enable')
  return entries.slice(0, first === -1 ? undefined : first)
}
