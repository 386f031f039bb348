// What another process has used so far, as Linux tells it.
import { readFileSync } from 'node:fs'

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
function familyOf(pid: number | undefined): number[] {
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
