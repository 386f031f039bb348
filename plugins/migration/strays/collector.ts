// Moves the records that reach a shell into the diskless log, each exactly once.
import type { Lease } from '../../../runtime/plugin.ts'
import type { Transaction } from '../../../runtime/services.ts'
import { IcebridgeError, isKind, messageOf } from '../../../schemas/errors.ts'
import { readBatchHeader } from '../../../schemas/kafka/batch.ts'
import { fetchFromKafka } from '../../classic/service.ts'
import type { Log } from '../../diskless/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'
import type { Topic } from '../../topics/service.ts'
import type { Entry } from '../journal.ts'
import type { Migrations } from '../needs.ts'
import { isEcho } from '../rollback/state.ts'
import { countsOf, mended, type Stray, straysIn } from './batches.ts'
import { alarmOf, collectedTo, NO_STRAYS, type StrayCounts, tallied } from './tally.ts'

const ALARM = 'strays'
const NO_WAY_BACK = 'A producer has written to Kafka around the gateway since the cutover.'

/** A range of a shell's offsets, and the topic as it was before they were read. */
interface Haul {
  readonly topic: Topic
  readonly partition: number
  readonly from: bigint
  readonly to: bigint
}

export class StrayCollector {
  readonly #services: Migrations
  readonly #log: Log
  readonly #lease: Lease
  /** Only this task moves a tally, and a new seal comes with a new `Topic`. */
  readonly #entries = new WeakMap<Topic, Entry>()

  constructor(services: Migrations, log: Log, lease: Lease) {
    this.#services = services
    this.#log = log
    this.#lease = lease
  }

  /** Only for a diskless topic. Takes at most one fetch from each partition. */
  async collect(topic: Topic, layout: UpstreamTopic): Promise<void> {
    const { mirror, topics } = this.#services
    const entry = await this.#entryOf(topic)
    const ends = await mirror.kafkaOffsets(layout, 'committed')
    let obstacle: string | undefined
    for (const [partition, end] of ends.entries()) {
      const from = collectedTo(entry, partition)
      if (end <= from) continue
      this.#entries.delete(topic)
      await this.#collectFrom(layout, { topic, partition, from }, entry).catch((error: unknown) => {
        if (isKind(error, 'fenced')) throw error
        obstacle ??=
          `Kafka has records in partition ${partition} from offset ${from} that went around the ` +
          `gateway, and are not in the log yet. ${messageOf(error)}`
      })
    }
    if (obstacle) await topics.refresh()
    // What a rollback replays is no stray.
    if (topics.byId(topic.id)?.epoch !== topic.epoch) return
    const { strays } = await this.#entryOf(topic)
    await topics.alarm(topic.id, ALARM, obstacle ?? alarmOf(strays, Date.now()))
  }

  async #entryOf(topic: Topic): Promise<Entry> {
    const entry = this.#entries.get(topic) ?? (await this.#services.journal.read(topic.id))
    this.#entries.set(topic, entry)
    return entry
  }

  async #collectFrom(
    layout: UpstreamTopic,
    place: Omit<Haul, 'to'>,
    { rollback }: Entry,
  ): Promise<void> {
    const { classic, mirror, topics } = this.#services
    const { topic, partition, from } = place
    const fetched = await fetchFromKafka(classic, layout, { partition, offset: from }, 'committed')
    if (fetched === undefined) {
      const to = (await mirror.kafkaOffsets(layout, 'start'))[partition] ?? from
      if (to <= from) return
      await this.#pass({ ...place, to }, { ...NO_STRAYS, lost: Number(to - from) })
    } else {
      const { strays: found, next: to } = straysIn(fetched.records, fetched.aborted, from)
      // A rollback that was given up may have left batches of the log's behind a stray.
      const strays = found.filter(
        ({ batch }) => !isEcho(rollback, partition, readBatchHeader(batch)),
      )
      if (to <= from) return
      if (strays.length > 0) await this.#append({ ...place, to }, strays)
      else await this.#pass({ ...place, to }, NO_STRAYS)
    }
    // Changes nothing, but has the tally saved in the bucket, where a restored database finds it.
    await topics.configure(topic.id, {})
  }

  async #append(haul: Haul, strays: readonly Stray[]): Promise<void> {
    let again: Stray[] | undefined
    const batches = strays.map(({ batch }) => batch)
    try {
      await this.#log.appendAlone([{ ...haul, batches }], (transaction, committed) => {
        again = mended(strays, committed.placements)
        const refusal = committed.placements.find((placement) => 'errorCode' in placement)
        if (refusal) throw new IcebridgeError('conflict', refusal.errorMessage)
        return this.#record(transaction, haul, countsOf(strays, committed))
      })
    } catch (error) {
      if (again === undefined) throw error
      await this.#append(haul, again)
    }
  }

  #pass(haul: Haul, counts: StrayCounts): Promise<void> {
    const { database } = this.#services
    return database.transaction((transaction) => this.#record(transaction, haul, counts))
  }

  /**
   * A rollback changes the route before it writes to Kafka. So if the route still stands now that
   * the records have been read, none of them is a rollback's.
   */
  async #record(transaction: Transaction, haul: Haul, counts: StrayCounts): Promise<void> {
    const { cluster, journal, topics } = this.#services
    const { topic, partition, from, to } = haul
    const epochs = await topics.epochsIn(transaction, [topic.id])
    await cluster.fence(transaction, this.#lease)
    const entry = await journal.read(topic.id, transaction)
    if (epochs.get(topic.id) !== topic.epoch || collectedTo(entry, partition) !== from) {
      throw new IcebridgeError('conflict', 'The topic has changed since they were read.')
    }
    await journal.note(transaction, topic.id, {
      strays: tallied(entry.strays, { partition, to, counts }, Date.now()),
      noWayBack: entry.noWayBack ?? NO_WAY_BACK,
    })
  }
}
