// An adoption's report, for people.
import { table } from '../../../runtime/cli/terminal.ts'
import { stillRunning } from './job-state.ts'
import type { AdoptReport } from './messages.ts'

export function printReport(report: AdoptReport): string {
  const { columns, unused_fields: unused, offsets, basis, job, warnings, blockers } = report
  const mapping = columns.map(({ column, type, required, source }) => [
    column,
    required ? `${type}, required` : type,
    source ?? 'nothing',
  ])
  const running = stillRunning(job)
  const sections = [
    table([['COLUMN', 'TYPE', 'FILLED FROM'], ...mapping]),
    unused.length > 0 && `The table has no column for ${unused.join(', ')}.`,
    offsets &&
      `${table([['PARTITION', 'NEXT OFFSET'], ...Object.entries(offsets)])}\nFrom ${basis}.`,
    [
      ...(running ? [`Not yet: ${running}`] : []),
      ...warnings.map((warning) => `Warning: ${warning}`),
      ...blockers.map((blocker) => `Blocker: ${blocker}`),
    ].join('\n'),
  ]
  return `${sections.filter(Boolean).join('\n\n')}\n`
}
