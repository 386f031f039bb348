// Takes values through a Parquet file and back, which must work whatever they and their schema hold.
import { wasmPages } from '../../plugins/parquet/wasm.ts'
import { emptyMapping, type Mapping, mergeShape } from '../../schemas/columns/mapping.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { FIRST_VALUE_ID } from '../../schemas/rows/kafka-columns.ts'
import type { RowFaults } from '../../schemas/rows/value-writer.ts'
import { type WritePlan, writeFile } from '../../schemas/rows/write-file.ts'
import type { WriterSchema } from '../../schemas/values/format.ts'
import { joined, replayInMemory } from '../unit/parquet/in-memory.ts'

/** The schema's columns, then those of a survey, and one more to spare. */
const MAX_WRITES = 4
const PREFIX = Buffer.of(0, 0, 0, 0, 1)

export function schemaOf(type: string, text: unknown): WriterSchema {
  return { type, text: typeof text === 'string' ? text : JSON.stringify(text), references: [] }
}

export interface Written extends RowFaults {
  readonly mapping: Mapping
}

type Rules = Pick<WritePlan, 'setting' | 'schemas' | 'mapping'>

export const NO_COLUMNS = emptyMapping(FIRST_VALUE_ID)

function writeAndReplay(values: readonly Buffer[], rules: Rules): Written {
  const batches = encodeRecords(values.map((value) => ({ timestamp: 1n, value })))
  let { mapping } = rules
  for (let write = 0; write < MAX_WRITES; write++) {
    const plan = { ...rules, mapping, topicId: 't', maxGroupBytes: 1 << 24 }
    const outcome = writeFile(wasmPages, [{ partition: 0, batches }], plan)
    if (outcome.kind === 'file') {
      if (outcome.mismatch) throw new Error(outcome.mismatch)
      const replayed = joined(replayInMemory(Buffer.concat(outcome.file.chunks)))
      if (!replayed.equals(batches)) throw new Error('The replay differs.')
      return { ...outcome.faults, mapping }
    }
    mapping = outcome.shapes.reduce(mergeShape, mapping)
  }
  throw new Error('The columns never settle.')
}

/** Even one of our own errors is a failure here: it would stop the topic's compaction. */
export function roundTripUnder(rules: Rules, values: readonly Buffer[]): Written {
  try {
    return writeAndReplay(values, rules)
  } catch (cause) {
    throw new Error(`No round trip: ${cause}`, { cause })
  }
}

/** Into a new table, with a prefix that names the schema. */
export function roundTrip(schema: WriterSchema, bodies: readonly Buffer[]): Written {
  const values = bodies.map((body) => Buffer.concat([PREFIX, body]))
  const schemas = new Map([[1, { schema }]])
  return roundTripUnder({ setting: 'auto', schemas, mapping: NO_COLUMNS }, values)
}
