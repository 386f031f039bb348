// A thread that turns batches into files.
import { yieldToEventLoop } from '../../runtime/thread-priority.ts'
import { serve, type ThreadCall } from '../../runtime/threads.ts'
import { initCompression } from '../../schemas/kafka/compression.ts'
import { batchesOf, type PartitionInput, schemaIdsIn } from '../../schemas/rows/input.ts'
import { type WriteOutcome, type WritePlan, writeFile } from '../../schemas/rows/write-file.ts'
import type { SchemaId, ValueFormatSetting } from '../../schemas/values/framing.ts'
import { discard, memoryOf } from './memory.ts'
import { wasmPages } from './wasm.ts'

type Input = readonly PartitionInput[]

/** The input is moved here and back, so that a thread never waits for the registry. */
const operations = {
  async fit(
    { input, maxBytes }: { input: Input; maxBytes: number },
    call: ThreadCall,
  ): Promise<Input> {
    await initCompression()
    const taken = input.slice(0, countFitting(input, maxBytes))
    call.transfer(...memoryOf(taken.map(({ batches }) => batches)))
    return taken
  },

  async scan(
    { input, setting }: { input: Input; setting: ValueFormatSetting },
    call: ThreadCall,
  ): Promise<{ input: Input; schemaIds: SchemaId[] }> {
    await initCompression()
    const schemaIds = schemaIdsIn(input, setting)
    call.transfer(...memoryOf(input.map(({ batches }) => batches)))
    return { input, schemaIds }
  },

  async write(
    { input, plan }: { input: Input; plan: WritePlan },
    call: ThreadCall,
  ): Promise<{ input: Input; outcome: WriteOutcome }> {
    await initCompression()
    const outcome = writeFile(wasmPages, input, plan)
    if (outcome.kind === 'file') {
      discard(input.map(({ batches }) => batches))
      call.transfer(...memoryOf(outcome.file.chunks))
      return { input: [], outcome }
    }
    call.transfer(...memoryOf(input.map(({ batches }) => batches)))
    return { input, outcome }
  },
}
export type WriteOperations = typeof operations

function countFitting(input: Input, maxBytes: number): number {
  let sizeBytes = 0
  for (const [index, one] of input.entries()) {
    for (const { cursor } of batchesOf([one])) {
      sizeBytes += cursor.buffer.length
      if (sizeBytes > maxBytes) return Math.max(1, index)
    }
  }
  return input.length
}

yieldToEventLoop()
serve(operations)
