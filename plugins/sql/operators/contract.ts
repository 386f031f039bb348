// What a continuous query's operators offer to whatever feeds them.
import type { Relation } from '../../../schemas/sql/relation.ts'

/** A Parquet file that holds a part of a query's state. It never changes. */
export interface Segment {
  /** A random name, which is also the file's in the sandbox's folder. */
  readonly file: string
  /** `windows`, or `versions_N` for the Nth changelog. */
  readonly store: string
  readonly rows: number
  /** The saves that it covers. */
  readonly firstSave: number
  readonly lastSave: number
  /** When the last window of its rows ends. Null for a changelog's. */
  readonly expiresMs: number | null
}

/** Plain JSON, to be committed with the offsets that it reflects. */
export interface PipelineState {
  readonly version: 1
  /** Every window that ends at or before this has been written. */
  readonly closedMs: number | null
  /** Of a changelog's versions up to this time, only each key's newest may be left. */
  readonly prunedMs: number | null
  readonly segments: readonly Segment[]
}

export interface Saved {
  readonly state: PipelineState
  /** New files in the sandbox's folder, for the caller to upload and then delete. */
  readonly added: readonly Segment[]
}

export interface Step {
  /** More windows are due: commit, and call `advance` again. */
  readonly hasMore: boolean
}

/**
 * Appends to the sandbox's tables `output` and `rejects`, which it creates. A decoded table stays
 * the caller's to drop. After any failure, also of a commit, start again in a new sandbox.
 */
export interface Pipeline {
  /** Before anything else, with every segment's file in the folder. They may be deleted afterwards. */
  restore(state: PipelineState): Promise<void>
  /** Takes in a changelog's records. They must come before the stream's rows that need them. */
  absorb(changelog: Relation, decodedTable: string): Promise<void>
  /** Takes in the stream's records, and then advances. The watermark is the one that follows them. */
  process(decodedTable: string, watermarkMs: number | null): Promise<Step>
  /** Writes a bounded number of the windows that end at or before the watermark. */
  advance(watermarkMs: number | null): Promise<Step>
  /** Empties `output` and `rejects`, once they have been encoded. */
  clear(): Promise<void>
  save(): Promise<Saved>
}
