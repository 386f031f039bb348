// The CPU time and memory that groups of servers spend on a piece of work.
import { familyCpuSeconds, peakMib } from '../usage.ts'

export type Pids = readonly (number | undefined)[]

/** The sum of each process's highest RSS since it started. */
export function peakMibOf(pids: Pids): number {
  return pids.reduce<number>((sum, pid) => sum + peakMib(pid), 0)
}

/** The CPU-seconds of each group during `work`, child processes included. */
export async function cpuDuring<Group extends string, Result>(
  groups: Readonly<Record<Group, Pids>>,
  work: () => Promise<Result>,
): Promise<{ cpu: Record<Group, number>; seconds: number; result: Result }> {
  const spent = (pids: Pids): number =>
    pids.reduce<number>((sum, pid) => sum + familyCpuSeconds(pid), 0)
  const before = Object.entries<Pids>(groups).map(([name, pids]) => ({
    name,
    pids,
    start: spent(pids),
  }))
  const startMs = performance.now()
  const result = await work()
  const seconds = (performance.now() - startMs) / 1000
  const cpu = Object.fromEntries(before.map(({ name, pids, start }) => [name, spent(pids) - start]))
  return { cpu: cpu as Record<Group, number>, seconds, result }
}
