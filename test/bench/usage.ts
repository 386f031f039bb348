// What another process has used so far, as Linux tells it.
import { readFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'

const CLOCK_TICKS_PER_SECOND = 100

function statFields(pid: number | undefined): string[] {
  return readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? []
}

export function cpuSeconds(pid: number | undefined): number {
  const fields = statFields(pid)
  return (Number(fields[11]) + Number(fields[12])) / CLOCK_TICKS_PER_SECOND
}

function statusMib(pid: number | undefined, field: string): number {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8')
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024
}

export function peakMib(pid: number | undefined): number {
  return statusMib(pid, 'VmHWM')
}

export function residentMib(pid: number | undefined): number {
  return statusMib(pid, 'VmRSS')
}

/** A process and its children that run now. */
export function familyOf(pid: number | undefined): number[] {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')
  return [Number(pid), ...children.split(' ').filter(Boolean).map(Number)]
}

/** With its children, both those that run and those that have ended. */
export function familyCpuSeconds(pid: number | undefined): number {
  const ticks = familyOf(pid).flatMap((member) => statFields(member).slice(11, 15))
  return ticks.reduce((sum, field) => sum + Number(field), 0) / CLOCK_TICKS_PER_SECOND
}

/** Pages that the processes share are counted for each of them. */
export function familyResidentMib(pid: number | undefined): number {
  return familyOf(pid).reduce((sum, member) => sum + (residentMib(member) || 0), 0)
}

/** A page that processes share is divided among them. */
export async function familyProportionalMib(pid: number | undefined): Promise<number> {
  let kib = 0
  for (const member of familyOf(pid)) {
    const rollup = await readFile(`/proc/${member}/smaps_rollup`, 'utf8').catch(() => '')
    kib += Number(/^Pss:\s*(\d+)/m.exec(rollup)?.[1] ?? 0)
  }
  return kib / 1024
}

/** How long the event loop's thread has run, and how long it has waited for a core. */
export function mainThreadMs(pid: number | undefined): { ran: number; queued: number } {
  const [ranNs, queuedNs] = readFileSync(`/proc/${pid}/task/${pid}/schedstat`, 'utf8').split(' ')
  return { ran: Number(ranNs) / 1e6, queued: Number(queuedNs) / 1e6 }
}
