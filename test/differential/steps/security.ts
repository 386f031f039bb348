// Steps that change ACLs and users, and ask what a user may then do.
import {
  AlterUserScramCredentials,
  CreateAcls,
  DeleteAcls,
  DescribeAcls,
  DescribeUserScramCredentials,
  FindCoordinator,
  InitProducerId,
  Metadata,
} from '../../../schemas/kafka/codec.ts'
import type { Dice } from '../../support/dice.ts'
import { eventually } from '../../support/eventually.ts'
import type { Client } from '../client.ts'
import { type Family, type Move, type Script, type Step, shuffle } from '../step.ts'
import type { Connection, Target } from '../target.ts'

/** `connect` is an administrator's. */
export interface SecuredTarget extends Target {
  /** A user with no rights of her own. */
  readonly alice: Connection
}

/** Both targets must have these topics. */
export const TOPICS = ['pay', 'pay.eu', 'other']
const NAMES = [...TOPICS, 'p', 'pay.', '*']
const PRINCIPALS = ['User:alice', 'User:alice', 'User:alice', 'User:*', 'User:bob']
const HOSTS = ['*', '*', '127.0.0.1', '192.0.2.1']
const OPERATIONS = [2, 3, 4, 4, 5, 6, 7, 8, 10, 11]
const [TOPIC, GROUP, CLUSTER, TRANSACTIONAL_ID] = [2, 3, 4, 5]
const ANY = 1
const EVERY_ACL = {
  resourceTypeFilter: ANY,
  resourceNameFilter: null as string | null,
  patternTypeFilter: ANY,
  principalFilter: null as string | null,
  hostFilter: null as string | null,
  operation: ANY,
  permissionType: ANY,
}
type Filter = typeof EVERY_ACL

const asSet = (items: readonly object[]): string[] =>
  items.map((item) => JSON.stringify(item)).sort()

async function find(client: Client, filter: Filter): Promise<string[]> {
  const { resources } = await client.call(DescribeAcls, 3, filter)
  return asSet(resources.flatMap(({ acls, ...resource }) => acls.map((acl) => ({ resource, acl }))))
}

function anyFilter(dice: Dice): Filter {
  const rarely = <T>(choices: readonly T[], usual: T): T =>
    dice.oneIn(3) ? dice.pick(choices) : usual
  return {
    resourceTypeFilter: rarely([TOPIC, GROUP], ANY),
    resourceNameFilter: dice.pick([null, ...NAMES]),
    patternTypeFilter: dice.between(1, 4),
    principalFilter: rarely(PRINCIPALS, null),
    hostFilter: rarely(HOSTS, null),
    operation: rarely(OPERATIONS, ANY),
    permissionType: rarely([2, 3], ANY),
  }
}

/** A broker learns of a change after its controller has answered, so this waits for it. */
function create(dice: Dice): Step {
  const acl = {
    resourceType: dice.pick([TOPIC, TOPIC, TOPIC, TOPIC, GROUP, TRANSACTIONAL_ID, CLUSTER]),
    resourceName: dice.oneIn(20) ? '' : dice.pick(NAMES),
    resourcePatternType: dice.pick([3, 4]),
    principal: dice.oneIn(20) ? 'alice' : dice.pick(PRINCIPALS),
    host: dice.pick(HOSTS),
    operation: dice.pick(OPERATIONS),
    permissionType: dice.oneIn(4) ? 2 : 3,
  }
  const itself = {
    ...acl,
    resourceTypeFilter: acl.resourceType,
    resourceNameFilter: acl.resourceName,
    patternTypeFilter: acl.resourcePatternType,
    principalFilter: acl.principal,
    hostFilter: acl.host,
  }
  const version = dice.between(1, 3)
  const play = async (client: Client): Promise<unknown> => {
    const { results } = await client.call(CreateAcls, version, { creations: [acl] })
    if (results[0]?.errorCode === 0)
      await eventually(async () => (await find(client, itself)).length > 0)
    return results
  }
  return { name: 'CreateAcls', args: acl, play }
}

function remove(filter: Filter): Step {
  const play = async (client: Client): Promise<unknown> => {
    const { filterResults } = await client.call(DeleteAcls, 3, { filters: [filter, filter] })
    await eventually(async () => (await find(client, filter)).length === 0)
    return filterResults.map(({ errorCode, matchingAcls }) => ({
      errorCode,
      found: asSet(matchingAcls.map((acl) => ({ ...acl, errorMessage: null }))),
    }))
  }
  return { name: 'DeleteAcls', args: filter, play }
}

const RIGHTS: Step = {
  name: 'Rights',
  args: {},
  async play({ target }) {
    const { alice } = target as SecuredTarget
    const { topics } = await alice.call(Metadata, 12, {
      topics: TOPICS.map((name) => ({ name })),
      includeTopicAuthorizedOperations: true,
    })
    const coordinators = []
    for (const keyType of [0, 1]) {
      const found = await alice.call(FindCoordinator, 4, { keyType, coordinatorKeys: TOPICS })
      coordinators.push(found.coordinators.map(({ key, errorCode }) => ({ name: key, errorCode })))
    }
    return {
      topics: topics.map(({ name, errorCode, topicAuthorizedOperations }) => ({
        name,
        errorCode,
        topicAuthorizedOperations,
      })),
      coordinators,
      idempotenceErrorCode: (await alice.call(InitProducerId, 4, { transactionalId: null }))
        .errorCode,
    }
  },
}

function* change(step: Step): Script {
  yield step
  yield RIGHTS
}

const ACL_MOVES: readonly Move<undefined>[] = [
  [6, (dice) => change(create(dice))],
  [1, (dice) => change(remove(anyFilter(dice)))],
  [
    3,
    function* (dice) {
      const filter = anyFilter(dice)
      yield { name: 'DescribeAcls', args: filter, play: (client) => find(client, filter) }
    },
  ],
]

export const acls: Family = function* (dice) {
  yield* change(remove(EVERY_ACL))
  yield* shuffle(dice, undefined, ACL_MOVES, 60)
}

function alterUsers(dice: Dice): Step {
  const some = () =>
    Array.from({ length: dice.below(3) }, () => ({
      name: dice.pick(['ann', 'ben', 'cy', 'di', '']),
      mechanism: dice.pick([1, 1, 2, 2, 0]),
    }))
  const deletions = some()
  const upsertions = some().map((one) => ({
    ...one,
    iterations: dice.pick([4095, 4096, 4096, 16_384, 16_385]),
  }))
  const play = async (client: Client): Promise<unknown> => {
    const secret = { salt: Buffer.from('salt'), saltedPassword: Buffer.from('salted') }
    const own = <T extends { name: string }>(one: T): T => ({
      ...one,
      name: one.name && client.name(one.name),
    })
    const { results } = await client.call(AlterUserScramCredentials, 0, {
      deletions: deletions.map(own),
      upsertions: upsertions.map((one) => ({ ...own(one), ...secret })),
    })
    return results.map(({ user, errorCode }) => ({ name: user, errorCode }))
  }
  return { name: 'AlterUserScramCredentials', args: { deletions, upsertions }, play }
}

/** Kafka has caught up with all changes once it shows a later one. */
function describeUsers(names: readonly string[], marker: string): Step {
  const play = async (client: Client): Promise<unknown> => {
    const describe = (some: readonly string[]) =>
      client.call(DescribeUserScramCredentials, 0, {
        users: some.map((one) => ({ name: client.name(one) })),
      })
    const bytes = Buffer.from(marker)
    await client.call(AlterUserScramCredentials, 0, {
      upsertions: [
        {
          name: client.name(marker),
          mechanism: 1,
          iterations: 4096,
          salt: bytes,
          saltedPassword: bytes,
        },
      ],
    })
    await eventually(async () => (await describe([marker])).results[0]?.errorCode === 0)
    const { results } = await describe(names)
    return results.map(({ user, errorCode, credentialInfos }) => ({
      name: user,
      errorCode,
      infos: asSet(credentialInfos),
    }))
  }
  return { name: 'DescribeUserScramCredentials', args: { names }, play }
}

export const users: Family = function* (dice) {
  for (let round = 0; round < 15; round++) {
    yield alterUsers(dice)
    yield describeUsers(['ann', 'ben', dice.pick(['ben', 'cy', 'di'])], `marker-${round}`)
  }
}
