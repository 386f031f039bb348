// What Kafka's ACLs let one client do, as its broker says on that client's own connection.
import {
  AddPartitionsToTxn,
  type Api,
  DescribeAcls,
  type Draft,
  Metadata,
} from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'

/** Kafka's codes for operations, which number the bits of `topicAuthorizedOperations`. */
const OPERATIONS = { read: 3, write: 4, delete: 6, describe: 8 }
export type Right = keyof typeof OPERATIONS
const EVERY_RIGHT = Object.values(OPERATIONS).reduce((bits, code) => bits | (1 << code), 0)

/** The worker needs this version of Metadata too, so every supported broker has it. */
const METADATA_VERSION = 10
const DESCRIBE_ACLS_VERSION = 2
/** Only the error code of the answer matters, so this asks about a name that no topic can have. */
const NO_ACLS = {
  resourceTypeFilter: 2,
  resourceNameFilter: 'icebridge probe',
  principalFilter: null,
  hostFilter: null,
  operation: 1,
  permissionType: 1,
}
/** The last version that clients send, and that Kafka therefore checks against their rights. */
const ADD_PARTITIONS_VERSION = 3
export const NO_PRODUCER = -1n
/** Kafka looks at the partitions only once the transactional id has passed. */
const ID_HAS_PASSED: readonly number[] = [
  ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
  ErrorCode.TOPIC_AUTHORIZATION_FAILED,
]
/** Well below the ten minutes after which a broker drops a silent connection. */
const KEEP_ALIVE_MS = 30_000
const MAX_REMEMBERED = 10_000

export type Ask = <Request, Response>(
  api: Api<Request, Response>,
  version: number,
  body: NoInfer<Draft<Request>>,
) => Promise<Response>

export interface RightsPolicy {
  /** How long a right is believed. */
  readonly cacheMs: number
  readonly needsLogin: boolean
}

export class Rights {
  readonly #policy: RightsPolicy
  readonly #grants = new Map<string, { readonly bits: number; readonly untilMs: number }>()
  /** A producer has one transactional id, so only the last is remembered. */
  #idGrant: { readonly id: string; readonly untilMs: number } | undefined
  /** A broker gains an authorizer only by a restart, which ends this connection. */
  #hasAuthorizer: boolean | undefined
  #quietUntilMs = 0

  constructor(policy: RightsPolicy) {
    this.#policy = policy
  }

  /**
   * Those of these topics on which the client has the right. A denial is never remembered, since
   * clients take it as final. Rejects if the broker does not answer.
   */
  async among(topics: readonly string[], right: Right, ask: Ask): Promise<Set<string>> {
    if (this.#hasAuthorizer === false) {
      await this.#keepAlive(ask)
      return new Set(topics)
    }
    const bit = 1 << OPERATIONS[right]
    const nowMs = performance.now()
    const allowed = new Set<string>()
    const unknown = new Set<string>()
    for (const topic of topics) {
      const grant = this.#grants.get(topic)
      const isGranted = grant !== undefined && nowMs < grant.untilMs && (grant.bits & bit) !== 0
      if (isGranted) allowed.add(topic)
      else unknown.add(topic)
    }
    if (unknown.size === 0) return allowed
    for (const [topic, bits] of await this.#probe([...unknown], ask)) {
      if ((bits & bit) !== 0) allowed.add(topic)
    }
    return allowed
  }

  /**
   * Whether the client may write under this transactional id. Metadata cannot say, so this adds a
   * partition that cannot exist, of one of the client's topics, to a transaction of nobody's.
   */
  async mayUseId(id: string, topic: string, ask: Ask): Promise<boolean> {
    if (this.#hasAuthorizer === false) return true
    const nowMs = performance.now()
    if (this.#idGrant?.id === id && nowMs < this.#idGrant.untilMs) return true
    const { resultsByTopicV3AndBelow } = await ask(AddPartitionsToTxn, ADD_PARTITIONS_VERSION, {
      v3AndBelowTransactionalId: id,
      v3AndBelowProducerId: NO_PRODUCER,
      v3AndBelowTopics: [{ name: topic, partitions: [-1] }],
    })
    const result = resultsByTopicV3AndBelow[0]?.resultsByPartition[0]
    const isGranted = result !== undefined && ID_HAS_PASSED.includes(result.partitionErrorCode)
    this.#idGrant = isGranted ? { id, untilMs: nowMs + this.#policy.cacheMs } : undefined
    return isGranted
  }

  async #probe(names: readonly string[], ask: Ask): Promise<Map<string, number>> {
    const untilMs = performance.now() + this.#policy.cacheMs
    const { topics } = await ask(Metadata, METADATA_VERSION, {
      topics: names.map((name) => ({ name })),
      allowAutoTopicCreation: false,
      includeTopicAuthorizedOperations: true,
    })
    const found = new Map(
      topics.map((topic) => [topic.name ?? '', topic.topicAuthorizedOperations & EVERY_RIGHT]),
    )
    if (this.#grants.size >= MAX_REMEMBERED) this.#grants.clear()
    for (const [name, bits] of found) {
      if (bits === 0) this.#grants.delete(name)
      else this.#grants.set(name, { bits, untilMs })
    }
    // Any missing right proves an authorizer, without the denial that asking would get logged.
    this.#hasAuthorizer ??=
      names.some((name) => found.get(name) !== EVERY_RIGHT) || (await hasAuthorizer(ask))
    this.#quietUntilMs = untilMs
    return found
  }

  /** A broker ends a login that has lapsed only when a request comes. */
  async #keepAlive(ask: Ask): Promise<void> {
    if (performance.now() < this.#quietUntilMs) return
    await ask(Metadata, METADATA_VERSION, { topics: [] })
    const { needsLogin, cacheMs } = this.#policy
    this.#quietUntilMs = performance.now() + (needsLogin ? cacheMs : KEEP_ALIVE_MS)
  }
}

async function hasAuthorizer(ask: Ask): Promise<boolean> {
  const { errorCode } = await ask(DescribeAcls, DESCRIBE_ACLS_VERSION, NO_ACLS)
  return errorCode !== ErrorCode.SECURITY_DISABLED
}
