// A thread that does the steps of a merge or a cleaning. It holds a few row groups at a time, never a file.
import { yieldToEventLoop } from '../../runtime/thread-priority.ts'
import { serve, type ThreadCall } from '../../runtime/threads.ts'
import { initCompression } from '../../schemas/kafka/compression.ts'
import { type Sifted, sift } from '../../schemas/keys/sift.ts'
import { type KeyMap, mapKeys, type Sieve } from '../../schemas/keys/survivors.ts'
import {
  type Regrouped,
  type Regrouping,
  regroup,
  type SourceBlock,
  type StoredBlock,
  weigh,
} from '../../schemas/merge/regroup.ts'
import { frameOfTarget, type Target, targetOf } from '../../schemas/merge/target.ts'
import { checkedFooter, type FileFrame } from '../../schemas/parquet/layout.ts'
import { type GroupEntry, replayGroup } from '../../schemas/rows/replay.ts'
import { memoryOf } from './memory.ts'
import type { StoredFooter } from './replay-thread.ts'
import { wasmPages } from './wasm.ts'

const operations = {
  target(stored: readonly StoredFooter[]): Target {
    const footers = stored.map(({ bytes, place }) => checkedFooter(bytes, place))
    return targetOf(wasmPages, footers)
  },

  weigh(block: StoredBlock, call: ThreadCall): { bytes: Uint8Array; weight: number } {
    const weight = weigh(block)
    call.transfer(...memoryOf([block.bytes]))
    return { bytes: block.bytes, weight }
  },

  async regroup(request: Regrouping, call: ThreadCall): Promise<Regrouped> {
    await initCompression()
    const regrouped = regroup(wasmPages, request)
    call.transfer(...memoryOf(regrouped.blocks.map(({ bytes }) => bytes)))
    return regrouped
  },

  mapKeys({ block, map }: { block: SourceBlock; map: KeyMap }, call: ThreadCall): KeyMap {
    const { batches, partitions } = replayGroup(wasmPages, block.manifest, block.group, block.bytes)
    const input = [...partitions].map(([partition, { start, end }]) => ({
      partition,
      batches: batches.subarray(start, end),
    }))
    mapKeys(map, input)
    call.transfer(map.memory.slots)
    return map
  },

  async sift(
    { block, sieve }: { block: SourceBlock; sieve: Sieve },
    call: ThreadCall,
  ): Promise<{ map: KeyMap; sifted: Sifted | undefined }> {
    await initCompression()
    const sifted = sift(wasmPages, block, sieve)
    call.transfer(sieve.map.memory.slots)
    return { map: sieve.map, sifted }
  },

  frame: ({ manifest, groups }: { manifest: string; groups: readonly GroupEntry[] }): FileFrame =>
    frameOfTarget(wasmPages, manifest, groups),
}
export type MergeOperations = typeof operations

yieldToEventLoop()
serve(operations)
