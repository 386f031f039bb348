// What a script knows of its classic group, and how member ids become aliases.
import { DescribeGroups } from '../../../schemas/kafka/codec.ts'
import { only } from '../../interop/gateway/wire.ts'
import type { Dice } from '../../support/dice.ts'
import type { Client } from '../client.ts'
import { isFields } from '../normalise.ts'
import type { Step } from '../step.ts'
import type { Producer } from './producer.ts'
import { TOPIC } from './topic.ts'

const GROUP = 'billing'
/** So that nothing happens by the clock. */
const TIMEOUT_MS = 600_000

export interface Member {
  readonly alias: string
  readonly instanceId: string | null
  /** Of JoinGroup. */
  readonly version: number
  /** Always in the same order, because Kafka breaks a tie by chance. */
  readonly protocols: readonly string[]
}

export interface Group {
  readonly protocolType: string
  readonly producer: Producer
  /** The leader comes first. */
  members: Member[]
  /** Those that have left or been replaced, and one that never joined. */
  readonly ghosts: Member[]
  generation: number
  count: number
}

const memberIds = new WeakMap<Client, Map<string, string>>()

export function idsOf(client: Client): Map<string, string> {
  const ids = memberIds.get(client) ?? new Map<string, string>()
  memberIds.set(client, ids)
  return ids
}

/** Puts aliases for member ids, and sorts lists of members by them. */
function masked<T>(client: Client, value: T, field = ''): T {
  if (Array.isArray(value)) {
    const items = value.map((item) => masked(client, item))
    if (field === 'members') items.sort((one, other) => one.memberId.localeCompare(other.memberId))
    return items as T
  }
  if (Buffer.isBuffer(value)) return value.toString('latin1') as T
  if (isFields(value)) {
    const fields = Object.entries(value).map(([name, one]) => [name, masked(client, one, name)])
    return Object.fromEntries(fields)
  }
  if (!['memberId', 'leader'].includes(field) || value === '') return value
  return ([...idsOf(client)].find(([, id]) => id === value)?.[0] ?? 'unknown') as T
}

export function step<Answer>(
  name: string,
  args: object,
  play: (client: Client, groupId: string) => Promise<Answer>,
): Step<Answer> {
  return {
    name,
    args,
    play: async (client) => masked(client, await play(client, client.name(GROUP))),
  }
}

export interface Claim {
  readonly alias: string
  readonly instanceId: string | null
  readonly generationId: number
}

/** Mostly a member as it is, and else a ghost, an admin client or another generation. */
export function pickClaim(dice: Dice, group: Group): Claim {
  if (dice.oneIn(group.members.length > 0 ? 8 : 2)) {
    return { alias: '', instanceId: null, generationId: -1 }
  }
  const isGhost = group.members.length === 0 || dice.oneIn(4)
  const { alias, instanceId } = dice.pick(isGhost ? group.ghosts : group.members)
  return { alias, instanceId, generationId: group.generation + (dice.oneIn(5) ? 1 : 0) }
}

export function identity(client: Client, { alias, instanceId }: Omit<Claim, 'generationId'>) {
  return { memberId: idsOf(client).get(alias) ?? alias, groupInstanceId: instanceId }
}

export async function described(client: Client, version = 5) {
  const request = { groups: [client.name(GROUP)], includeAuthorizedOperations: true }
  return only((await client.call(DescribeGroups, version, request)).groups)
}

export function joinRequest(client: Client, groupId: string, protocolType: string, member: Member) {
  const topic = Buffer.from(client.name(TOPIC))
  const header = Buffer.from([0, 0, 0, 0, 0, 1, 0, topic.length])
  const metadata = Buffer.concat([header, topic, Buffer.alloc(4)])
  return {
    groupId,
    memberId: idsOf(client).get(member.alias) ?? '',
    groupInstanceId: member.instanceId,
    sessionTimeoutMs: TIMEOUT_MS,
    rebalanceTimeoutMs: TIMEOUT_MS,
    protocolType,
    protocols: member.protocols.map((name) => ({ name, metadata })),
  }
}
