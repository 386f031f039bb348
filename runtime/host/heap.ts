// Fits V8's garbage collector to a process through which many short-lived buffers pass.
import { setFlagsFromString } from 'node:v8'

const FLAG = '--heap-growing-percent'
const GROWTH_PERCENT = 150

/**
 * V8 counts buffers against the growth that it allows a heap between full collections. A worker's
 * heap is small, so V8's own choice is a full collection for every 14 MB of records.
 */
export function tuneHeap(): void {
  const isChosen = process.execArgv.some((flag) => flag.replaceAll('_', '-').startsWith(FLAG))
  if (!isChosen) setFlagsFromString(`${FLAG}=${GROWTH_PERCENT}`)
}
