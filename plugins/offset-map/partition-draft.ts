// One partition while a commit adds to it. No I/O.
import type { BatchHeader } from '../../schemas/kafka/batch.ts'
import { EMPTIED } from '../../schemas/kafka/marker.ts'
import { ProducerLedger } from './producer-ledger.ts'
import { larger, toBounds, toKey } from './rows.ts'
import type {
  Bounds,
  EpochStart,
  MirroredRun,
  PartitionKey,
  ProducedBatch,
  Stretch,
  Upload,
  WalExtent,
} from './service.ts'
import type { LockedPartition } from './statements.ts'

export interface DraftExtent {
  readonly extent: WalExtent
  /** The greatest timestamp in the partition up to this extent's end. */
  readonly timeCeiling: bigint
}

export class PartitionDraft {
  readonly key: PartitionKey
  readonly extents: DraftExtent[] = []
  readonly epochs: EpochStart[] = []
  readonly ledger: ProducerLedger
  readonly before: Bounds
  /** By producer, the sequence of its first batch that lacked a permit, which none may overtake. */
  unpermitted: Map<bigint, number> | undefined
  highWatermark: bigint
  leaderEpoch: number
  timeCeiling: bigint
  readonly #upload: Upload

  constructor(upload: Upload, row: LockedPartition) {
    this.#upload = upload
    this.key = toKey(row)
    this.ledger = new ProducerLedger(this.key, row)
    this.before = toBounds(row)
    this.highWatermark = this.before.highWatermark
    this.leaderEpoch = this.before.leaderEpoch
    this.timeCeiling = row.time_ceiling
  }

  /** Gives a produced batch the next offsets, and returns the first. */
  append({ header, position, permit, marker }: ProducedBatch): bigint {
    const baseOffset = this.highWatermark
    this.highWatermark += BigInt(header.lastOffsetDelta + 1)
    if (marker) this.ledger.conclude(header, baseOffset, marker)
    else this.ledger.add(header, baseOffset, permit?.isV2)
    this.#add(header, position, baseOffset, this.leaderEpoch)
    return baseOffset
  }

  copy(run: MirroredRun): void {
    let position = run.position
    for (const header of run.headers) {
      if (header.leaderEpoch > this.leaderEpoch) {
        this.leaderEpoch = header.leaderEpoch
        this.epochs.push({ leaderEpoch: header.leaderEpoch, startOffset: header.baseOffset })
      }
      const { baseOffset, isControl } = header
      if (!isControl) this.ledger.add(header, baseOffset)
      else this.ledger.conclude(header, baseOffset, run.verdicts?.get(baseOffset) ?? EMPTIED)
      this.#add(header, position, baseOffset, undefined)
      position += header.sizeBytes
    }
    this.highWatermark = run.to
  }

  get hasGrown(): boolean {
    return this.highWatermark > this.before.highWatermark
  }

  get compactedTo(): bigint {
    const { before } = this
    const walIsEmpty = this.extents.length === 0 && before.compactedTo === before.highWatermark
    return walIsEmpty ? this.highWatermark : before.compactedTo
  }

  growth(): Stretch {
    const { before, highWatermark, leaderEpoch, compactedTo } = this
    const { logStart } = before
    const { firstOpen, lastAbort } = this.ledger
    const lastStable = larger(logStart, firstOpen ?? highWatermark)
    return {
      // Spreading the key would cost more than all the rest of a commit's decision.
      topicId: this.key.topicId,
      partition: this.key.partition,
      bounds: {
        logStart,
        highWatermark,
        lastStable,
        firstOpen,
        lastAbort,
        leaderEpoch,
        compactedTo,
      },
      from: before.highWatermark,
      to: highWatermark,
      extents: this.extents.map(({ extent }) => extent),
    }
  }

  #add(header: BatchHeader, position: number, baseOffset: bigint, stamp: number | undefined): void {
    this.timeCeiling = larger(this.timeCeiling, header.maxTimestamp)

    const last = this.extents.at(-1)?.extent
    const continues =
      last !== undefined &&
      last.leaderEpoch === stamp &&
      last.range.position + last.range.sizeBytes === position
    const run = continues ? this.extents.pop()?.extent : undefined
    const sizeBytes = (run?.logBytes ?? 0) + header.sizeBytes
    const extent: WalExtent = {
      kind: 'wal',
      partition: this.key.partition,
      firstOffset: run?.firstOffset ?? baseOffset,
      endOffset: baseOffset + BigInt(header.lastOffsetDelta + 1),
      maxTimestamp: larger(run?.maxTimestamp ?? header.maxTimestamp, header.maxTimestamp),
      logBytes: sizeBytes,
      objectKey: this.#upload.key,
      objectBytes: this.#upload.sizeBytes,
      range: { position: run?.range.position ?? position, sizeBytes },
      leaderEpoch: stamp,
    }
    this.extents.push({ extent, timeCeiling: this.timeCeiling })
  }
}
