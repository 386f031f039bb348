// Puts a thread behind the event loop in the queue for a core.
import { constants, getPriority, setPriority } from 'node:os'

/** Only Linux has a priority for each thread. Elsewhere this would lower the whole process. */
export function yieldToEventLoop(): void {
  if (process.platform !== 'linux') return
  try {
    setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL))
  } catch {
    // The system forbids it. The work gets done at any priority.
  }
}
