// Reads one relation's topic into a table of the sandbox, where its rows wait to be processed.
import type { BatchReader, PartitionBatches } from '../../../runtime/hosted/records.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Relation } from '../../../schemas/sql/relation.ts'
import type { Sandbox } from '../engine/sandbox.ts'
import { decodeInto } from '../input/decode.ts'
import type { Needs } from '../needs.ts'
import type { InputMark } from './checkpoint.ts'
import { Lane } from './lane.ts'
import { frontRunners } from './watermarks.ts'

/** A batch ends with the fetch that passes either. Bytes are counted without compression. */
const BATCH_ROWS = 50_000
const BATCH_BYTES = 16 * 2 ** 20
/** Beyond this many batches of waiting rows, only partitions that were at their end are read. */
const WAITING_BATCHES = 4
const DISCOVERY_INTERVAL_MS = 3000

export class Feed {
  readonly relation: Relation
  readonly table: string
  readonly lanes: Lane[]
  readonly #needs: Needs
  readonly #sandbox: Sandbox
  #topicId: string | null
  #reader: BatchReader | undefined
  #discoverAtMs = 0
  #bytesPerRow = 0

  constructor(needs: Needs, sandbox: Sandbox, relation: Relation, table: string, mark?: InputMark) {
    this.#needs = needs
    this.#sandbox = sandbox
    this.relation = relation
    this.table = table
    this.#topicId = mark?.topicId ?? null
    this.lanes = mark?.partitions.map((one, index) => new Lane(index, relation, one)) ?? []
  }

  get mark(): InputMark {
    const { name, topic } = this.relation
    const partitions = this.lanes.map(({ mark }) => mark)
    return { relation: name, topic, topicId: this.#topicId, partitions }
  }

  /** Appends about one batch to the table, without waiting. `isFull` if more may be there. */
  async fill(signal: AbortSignal): Promise<{ rowCount: number; isFull: boolean }> {
    const reader = await this.#discover()
    const skipped = this.#skipped()
    const wanted = this.lanes.filter((lane) => !skipped.has(lane))
    const isStarting = wanted.some(({ next }) => next === undefined)
    let [rowCount, sizeBytes] = [0, 0]
    for (let round = 0; wanted.length > 0; round++) {
      const before = wanted.map(({ next }) => next)
      const decoded = await this.#fetch(reader, wanted, signal)
      rowCount += decoded.rowCount
      sizeBytes += decoded.sizeBytes
      if (rowCount > 0) this.#bytesPerRow = sizeBytes / rowCount
      if (rowCount >= BATCH_ROWS || sizeBytes >= BATCH_BYTES) return { rowCount, isFull: true }
      // A first round may only find where partitions begin.
      if (isStarting && round === 0) continue
      if (wanted.every(({ next }, index) => next === before[index])) break
      if (!wanted.some(({ hasBacklog }) => hasBacklog)) break
    }
    return { rowCount, isFull: false }
  }

  close(): void {
    this.#reader?.close()
  }

  /** Never one that may be idle, since only a read can tell. */
  #skipped(): Set<Lane> {
    if (this.relation.kind === 'changelog') return new Set()
    const rows = this.lanes.reduce((sum, { held }) => sum + held.offsets.length, 0)
    const batches = Math.max(rows / BATCH_ROWS, (rows * this.#bytesPerRow) / BATCH_BYTES)
    return new Set(
      batches >= WAITING_BATCHES
        ? this.lanes.filter(({ hasBacklog, held }) => hasBacklog || held.offsets.length > 0)
        : frontRunners(this.lanes.filter(({ hasBacklog }) => hasBacklog)),
    )
  }

  async #fetch(
    reader: BatchReader,
    lanes: readonly Lane[],
    signal: AbortSignal,
  ): Promise<{ rowCount: number; sizeBytes: number }> {
    const wanted = new Set(lanes.map(({ partition }) => partition))
    const askedMs = performance.now()
    const skips = ({ partition }: { partition: number }): boolean => !wanted.has(partition)
    const answers = await reader.read(signal, { skips, waits: false })
    const answeredMs = performance.now()
    for (const answer of answers) this.#checkIdentity(answer)

    const filled = answers.filter(({ batches }) => batches.length > 0)
    const decoded =
      filled.length > 0
        ? await decodeInto(
            this.#sandbox,
            this.#needs,
            this.relation,
            filled,
            this.table,
            BATCH_BYTES,
          )
        : { rowCount: 0, sizeBytes: 0, rest: [] }
    const reached = new Map(answers.map((answer) => [answer.partition, answer]))
    for (const left of decoded.rest) {
      reader.rewind(left)
      reached.set(left.partition, { ...left, next: left.offset })
    }
    for (const lane of lanes) {
      const bounds = reached.get(lane.partition)
      lane.saw(bounds && { ...bounds, askedMs, answeredMs })
    }
    return decoded
  }

  #checkIdentity({ topic, topicId }: PartitionBatches): void {
    this.#topicId ??= topicId
    if (topicId === this.#topicId) return
    const message = `The topic ${topic} was deleted and created again. Stop the connector and reset its offsets, or drop the query and create it again.`
    throw new IcebridgeError('invalid', message)
  }

  /** A reader of every partition that the topic has now. */
  async #discover(): Promise<BatchReader> {
    if (this.#reader && performance.now() < this.#discoverAtMs) return this.#reader
    this.#discoverAtMs = performance.now() + DISCOVERY_INTERVAL_MS
    const { topic, name } = this.relation
    const count = (await this.#needs.records.partitionCounts([topic])).get(topic)
    if (count === undefined) {
      const message = `The topic ${topic}, which ${name} reads, does not exist. Create it.`
      throw new IcebridgeError('unavailable', message)
    }
    if (this.#reader && count <= this.lanes.length) return this.#reader
    while (this.lanes.length < count) this.lanes.push(new Lane(this.lanes.length, this.relation))
    this.close()
    const positions = this.lanes.map(({ partition, next }) => ({ topic, partition, offset: next }))
    this.#reader = this.#needs.records.batchReader(positions)
    return this.#reader
  }
}
