// Recognises the topics that stand for diskless ones in transactions, which no client may change.
import { LRUCache } from 'lru-cache'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import type { Topics } from '../topics/service.ts'
import type { Transactions } from './service.ts'
import type { Shells } from './shells.ts'

const MAX_REMEMBERED = 100_000

export const RESERVED = {
  errorCode: ErrorCode.POLICY_VIOLATION,
  errorMessage:
    "Icebridge keeps this topic for the outcomes of a diskless topic's transactions. Leave it as it is.",
}

interface Ref {
  readonly name: string | null
  readonly topicId?: string
}

export class StandIns {
  readonly #topics: Topics
  readonly #transactions: Transactions
  readonly #shells: Shells
  readonly #byId = new LRUCache<string, boolean>({
    maxSize: MAX_REMEMBERED,
    sizeCalculation: () => 1,
  })

  constructor(topics: Topics, transactions: Transactions, shells: Shells) {
    this.#topics = topics
    this.#transactions = transactions
    this.#shells = shells
  }

  /** An id without a name is recognised only after `learn`. */
  has({ name, topicId = '' }: Ref): boolean {
    if (name) return this.#transactions.standsFor(name) !== undefined
    return this.#byId.get(topicId) === true
  }

  /** Asks Kafka once for each id, and not at all until a diskless topic has had a transaction. */
  async learn(refs: readonly Ref[]): Promise<void> {
    for (const { name, topicId } of refs) {
      if (name || !topicId || this.#byId.has(topicId) || this.#topics.byId(topicId)) continue
      const mayBeOne = this.#topics.all().some(({ marks }) => marks?.transactional)
      const found = mayBeOne ? await this.#shells.nameOf(topicId).catch(() => null) : null
      this.#byId.set(topicId, this.has({ name: found ?? null }))
    }
  }
}
