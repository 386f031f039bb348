// Puts a thread behind the event loop in the queue for a core.
import { constants, setPriority } from 'node:os'

/** Only Linux has a priority for each thread. Elsewhere this would lower the whole process. */
export function yieldToEventLoop(): void {
  if (process.platform !== 'linux') return
  try {
    setPriority(constants.priority.PRIORITY_BELOW_NORMAL)
  } catch {
    // The process was started with a still lower one.
  }
}
