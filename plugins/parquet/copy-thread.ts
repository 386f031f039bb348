// A thread that makes the files of a copy table from row groups of the log.
import { yieldToEventLoop } from '../../runtime/thread-priority.ts'
import { serve, type ThreadCall } from '../../runtime/threads.ts'
import { copyRows } from '../../schemas/copy/copy-rows.ts'
import type { StoredGroup } from '../../schemas/copy/log-group.ts'
import type { Copied, CopyPlan } from '../../schemas/copy/plan.ts'
import { initCompression } from '../../schemas/kafka/compression.ts'
import { memoryOf } from './memory.ts'
import { wasmPages } from './wasm.ts'

const operations = {
  async copy(
    { groups, plan }: { groups: readonly StoredGroup[]; plan: CopyPlan },
    call: ThreadCall,
  ): Promise<Copied> {
    await initCompression()
    const copied = copyRows(wasmPages, groups, plan)
    call.transfer(...memoryOf(copied.files.flatMap(({ bytes }) => bytes.chunks)))
    return copied
  },
}
export type CopyOperations = typeof operations

yieldToEventLoop()
serve(operations)
