// Record batches to the bytes of one Parquet file.
import { FLAG_FIELD, withoutFlag } from '../checks/flag-column.ts'
import type { Checks } from '../checks/rules.ts'
import { type Mapping, mergeShape } from '../columns/mapping.ts'
import type { ShapeField } from '../columns/shape.ts'
import { isKind } from '../errors.ts'
import { assembleFile, type FileBytes } from '../parquet/layout.ts'
import type { PageCodec } from '../parquet/pages.ts'
import type { WriterSchema } from '../values/format.ts'
import { ENCODER_VERSIONS } from '../values/formats.ts'
import type { SchemaId, ValueFormatSetting } from '../values/framing.ts'
import { isReadAsJson, PLAIN_JSON } from '../values/json/format.ts'
import { GroupWriter, type WrittenSpan } from './group-writer.ts'
import { batchesOf, eachValue, type PartitionInput } from './input.ts'
import { ReplayCheck, ReplayMismatch } from './replay-check.ts'
import {
  cachedCodec,
  encodeManifest,
  MANIFEST_PROPERTY,
  type ReplayManifest,
} from './replay-manifest.ts'
import { RowWriter } from './row-writer.ts'
import type { RowFaults, Treatment, ValueRules } from './value-writer.ts'

/** A writer schema, or why the registry has none. */
export type SchemaAnswer = { readonly schema: WriterSchema } | { readonly reason: string }

export interface WritePlan {
  readonly topicId: string
  readonly setting: ValueFormatSetting
  readonly mapping: Mapping
  /** For every id from `schemaIdsIn`. Absent when there is no registry. */
  readonly schemas: ReadonlyMap<SchemaId, SchemaAnswer> | undefined
  readonly maxGroupBytes: number
  readonly checks?: Checks | undefined
}

export type Shapes = readonly (readonly ShapeField[])[]

export type WriteOutcome =
  | {
      readonly kind: 'file'
      readonly file: FileBytes
      readonly spans: WrittenSpan[]
      readonly faults: RowFaults
      /** Why every row has its original too, if a decoder was found to be wrong. */
      readonly mismatch?: string
    }
  /** Merge these into the topic's mapping, and write again. */
  | { readonly kind: 'needs-columns'; readonly shapes: Shapes }

/** `input` is sorted by partition and offset. */
export function writeFile(
  codec: PageCodec,
  input: readonly PartitionInput[],
  plan: WritePlan,
): WriteOutcome {
  try {
    return attempt(codec, input, plan, false)
  } catch (error) {
    if (!(error instanceof ReplayMismatch)) throw error
    const outcome = attempt(codec, input, plan, true)
    return outcome.kind === 'file' ? { ...outcome, mismatch: error.message } : outcome
  }
}

function attempt(
  codec: PageCodec,
  input: readonly PartitionInput[],
  plan: WritePlan,
  keepsOriginals: boolean,
): WriteOutcome {
  const { setting, mapping, schemas, checks } = plan
  const treatments =
    schemas && new Map([...schemas].map(([id, answer]) => [id, treatmentOf(answer)]))
  const rules = { setting, columns: mapping.columns, treatments, keepsOriginals, checks }
  const adds = (shapes: Shapes): boolean => shapes.reduce(mergeShape, mapping) !== mapping

  const declared = [...(treatments?.values() ?? [])].map(({ codec }) => codec?.fields ?? [])
  if (checks) declared.push([FLAG_FIELD])
  if (adds(declared)) return { kind: 'needs-columns', shapes: declared }

  const rows = new RowWriter(rules)
  const manifest = manifestOf(plan)
  const check = new ReplayCheck(manifest, rows.values)
  const groups = new GroupWriter(rows, codec, plan.maxGroupBytes, check)
  let surveyed: Shapes | undefined
  for (const batch of batchesOf(input)) {
    groups.add(batch)
    if (!rows.values.outgrown || surveyed) continue
    surveyed = survey(input, rules)
    if (adds(surveyed)) return { kind: 'needs-columns', shapes: surveyed }
  }
  const template = groups.closeGroup()
  const file = assembleFile(template, groups.blocks, {
    [MANIFEST_PROPERTY]: encodeManifest(manifest),
  })
  return { kind: 'file', file, spans: groups.spans, faults: rows.values.faults }
}

function treatmentOf(answer: SchemaAnswer): Treatment {
  if ('reason' in answer) return answer
  try {
    return { codec: cachedCodec(answer.schema, ENCODER_VERSIONS) }
  } catch (error) {
    if (isKind(error, 'invalid')) return { reason: error.message }
    throw error
  }
}

/** The fields that the values themselves have, in formats that learn them from the data. */
function survey(input: readonly PartitionInput[], rules: ValueRules): Shapes {
  const columns = withoutFlag(rules.columns)
  const treatments = [...(rules.treatments ?? [])]
  const surveys = new Map(treatments.map(([id, { codec }]) => [id, codec?.survey?.(columns)]))
  const plain = PLAIN_JSON.survey?.(columns)
  eachValue(input, rules.setting, (frame, { buffer, valueStart, valueLength }) => {
    const end = valueStart + valueLength
    if (frame) {
      surveys.get(frame.schemaId)?.see(buffer, valueStart + frame.prefixBytes, end, frame.selector)
    } else if (isReadAsJson(rules.setting, buffer, valueStart, end)) {
      plain?.see(buffer, valueStart, end)
    }
  })
  return [...surveys.values(), plain].map((found) => found?.fields() ?? [])
}

function manifestOf({ topicId, mapping, schemas }: WritePlan): ReplayManifest {
  return {
    topicId,
    columnsVersion: mapping.version,
    valueColumns: mapping.columns,
    encoderVersions: ENCODER_VERSIONS,
    schemas: [...(schemas ?? [])].flatMap(([id, answer]) =>
      'schema' in answer ? [[id, answer.schema] as const] : [],
    ),
  }
}
