// The batches that steps write, sound and malformed.
import { BatchAttribute, BatchField, writeCrc } from '../../../schemas/kafka/batch.ts'
import type { BatchOptions } from '../../../schemas/kafka/batch-builder.ts'
import {
  COMPRESSIONS,
  type Compression,
  initCompression,
} from '../../../schemas/kafka/compression.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'
import { Dice } from '../../support/dice.ts'
import { ERA_MS, MAX_BATCH_BYTES, type Topic } from './topic.ts'

await initCompression()

export interface Contents {
  readonly count: number
  readonly compression: Compression
  readonly eraMs: number
  /** Fixes the keys, values, headers and times. */
  readonly seed: number
  readonly flaw?: Flaw
}

type Spoil = (batch: Buffer) => Buffer

/** Changes the batch, and gives it the right CRC again. */
function edited(edit: (batch: Buffer) => unknown): Spoil {
  return (batch) => {
    edit(batch)
    writeCrc(batch)
    return batch
  }
}

function withAttribute(bits: number): Spoil {
  const at = BatchField.attributes
  return edited((batch) => batch.writeInt16BE(batch.readInt16BE(at) | bits, at))
}

function padded(batch: Buffer, extraBytes: number): Buffer {
  const longer = Buffer.concat([batch, Buffer.alloc(extraBytes)])
  longer.writeInt32BE(batch.readInt32BE(BatchField.length) + extraBytes, BatchField.length)
  writeCrc(longer)
  return longer
}

/** Null in place of the records is not among them, since Kafka never answers that. */
const FLAWS = {
  'no bytes': () => Buffer.alloc(0),
  'cut short': (batch) => batch.subarray(0, -3),
  'two batches': (batch) => Buffer.concat([batch, batch]),
  'part of a second batch': (batch) => Buffer.concat([batch, batch.subarray(0, 30)]),
  'wrong CRC': (batch) => batch.fill(0, BatchField.crc, BatchField.attributes),
  'too large': (batch) => padded(batch, MAX_BATCH_BYTES),
  'magic 1': edited((batch) => batch.writeInt8(1, BatchField.magic)),
  'magic 3': edited((batch) => batch.writeInt8(3, BatchField.magic)),
  'base offset 5': edited((batch) => batch.writeBigInt64BE(5n, BatchField.baseOffset)),
  'leader epoch 9': edited((batch) => batch.writeInt32BE(9, BatchField.leaderEpoch)),
  'count of 0': edited((batch) => batch.writeInt32BE(0, BatchField.recordCount)),
  'wrong last delta': edited((batch) => batch.writeInt32BE(9, BatchField.lastOffsetDelta)),
  'missing records': edited((batch) => {
    batch.writeInt32BE(9, BatchField.lastOffsetDelta)
    batch.writeInt32BE(10, BatchField.recordCount)
  }),
  'no sequence': edited((batch) => batch.writeInt32BE(-1, BatchField.baseSequence)),
  'no max timestamp': edited((batch) => batch.writeBigInt64BE(-1n, BatchField.maxTimestamp)),
  'far future': edited((batch) => batch.writeBigInt64BE(2n ** 50n, BatchField.baseTimestamp)),
  'unknown codec': withAttribute(BatchAttribute.compression),
  'control flag': withAttribute(BatchAttribute.control),
  'LogAppendTime flag': withAttribute(BatchAttribute.logAppendTime),
} satisfies Record<string, Spoil>

export type Flaw = keyof typeof FLAWS

export function pickFlaw(dice: Dice): Flaw {
  return dice.pick(Object.keys(FLAWS) as Flaw[])
}

export function pickContents(dice: Dice, { eraMs }: Topic): Contents {
  const compression = dice.oneIn(3) ? dice.pick(COMPRESSIONS) : 'none'
  return { count: dice.between(1, 4), compression, eraMs, seed: dice.below(1_000_000) }
}

export function batchOf(contents: Contents, options: BatchOptions): Buffer {
  const { count, compression, eraMs, seed, flaw } = contents
  const dice = new Dice(seed)
  const records = Array.from({ length: count }, (_, index) => ({
    timestamp: BigInt(eraMs + dice.below(ERA_MS)),
    key: dice.oneIn(20) ? null : Buffer.from(`key-${dice.below(5)}`),
    value: dice.oneIn(10) ? null : Buffer.from(`${seed}-${index}`.padEnd(dice.below(60), '.')),
    headers: dice.oneIn(4) ? [{ key: 'trace', value: dice.pick([null, Buffer.from('a')]) }] : [],
  }))
  const batch = encodeRecords(records, { ...options, compression })
  return flaw === undefined ? batch : FLAWS[flaw](batch)
}
