// Carries owed markers into the log, in their order, and uploads none twice at once.
import { IcebridgeError } from '../../../schemas/errors.ts'
import { groupBy } from '../../../schemas/group-by.ts'
import type { MarkerRun } from '../../diskless/service.ts'
import { nameOf } from '../../offset-map/service.ts'
import type { Topic } from '../../topics/service.ts'
import type { Needs } from '../broker/needs.ts'
import { type Owed, owedUpTo } from './outbox.ts'

/** There are no elections, and the cursor does the fencing. */
const COORDINATOR_EPOCH = 0

type Services = Pick<Needs, 'database' | 'topics' | 'log'>

export class Courier {
  readonly #needs: Services
  /** By `keyOf`. */
  readonly #underWay = new Map<string, Promise<void>>()

  constructor(needs: Services) {
    this.#needs = needs
  }

  /** Resolves once the log has the markers that the owner owed at the call. */
  async deliver(owner: string): Promise<void> {
    const { database, log, topics } = this.#needs
    const missing = await this.#missing(await owedUpTo(database.sql, owner))
    if (missing.some(({ topicId }) => !topics.byId(topicId))) await topics.refresh()
    const fresh = missing.filter((one) => !this.#underWay.has(keyOf(one)))
    const awaited = new Set(missing.map((one) => this.#underWay.get(keyOf(one))))
    if (fresh.length > 0) {
      const storing = log.appendMarkers(this.#runs(missing)).finally(() => {
        for (const one of fresh) this.#underWay.delete(keyOf(one))
      })
      for (const one of fresh) this.#underWay.set(keyOf(one), storing)
      awaited.add(storing)
    }
    await Promise.all(awaited)
  }

  /** A deleted topic's partitions go after a while, and then need no marker. */
  async #missing(owed: readonly Owed[]): Promise<Owed[]> {
    const missing: Owed[][] = []
    for (const [topicId, markers] of groupBy(owed, (one) => one.topicId)) {
      const cursors = await this.#needs.log.markerCursors(topicId)
      missing.push(
        markers.filter((one) => one.sourceOffset >= (cursors[one.partition] ?? Infinity)),
      )
    }
    return missing.flat()
  }

  #runs(missing: readonly Owed[]): MarkerRun[] {
    return [...groupBy(missing, nameOf).values()].map((owed) => {
      const [{ topicId, partition }] = owed as [Owed]
      const markers = owed
        .map((one, index) => ({ ...one, follows: owed[index - 1]?.sourceOffset }))
        .filter((one) => !this.#underWay.has(keyOf(one)))
        .map((one) => ({ ...one, coordinatorEpoch: COORDINATOR_EPOCH, isSole: true as const }))
      return { topic: this.#topic(topicId), partition, markers }
    })
  }

  #topic(id: string): Topic {
    const topic = this.#needs.topics.byId(id)
    if (topic) return topic
    throw new IcebridgeError('unavailable', `This worker does not know topic ${id} yet.`)
  }
}

function keyOf(marker: Owed): string {
  return `${nameOf(marker)}/${marker.sourceOffset}`
}
