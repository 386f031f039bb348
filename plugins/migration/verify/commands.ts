// The `verify` command.

import { setTimeout as delay } from 'node:timers/promises'
import type { Command } from 'commander'
import {
  printJson,
  type RemoteOptions,
  remoteCommand,
  workerClient,
} from '../../../runtime/cli/remote.ts'
import { progressBar, table } from '../../../runtime/cli/terminal.ts'
import { differenceLines, verifyEnding } from '../../../schemas/endings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { getPatiently, POLL_MS, topicPath } from '../remote.ts'
import type { Report, Verification } from './report.ts'

function render(report: Report): string {
  const { comparisons, problems, notes } = report
  const rows = comparisons.map(({ partition, sides, by, from, to, counts, checksums }) => [
    partition,
    sides.join(' / '),
    by,
    from < to ? `${from}-${to - 1}` : 'none left',
    counts.join(' / '),
    checksums.join(' / '),
  ])
  return [
    table([['PARTITION', 'SIDES', 'BY', 'OFFSETS', 'RECORDS', 'CHECKSUMS'], ...rows]),
    '',
    ...notes,
    ...problems,
    ...differenceLines(report),
    verifyEnding(report).message,
  ].join('\n')
}

async function verify(name: string, options: RemoteOptions): Promise<void> {
  const worker = workerClient(options)
  const path = `${topicPath(name.trim())}/verify`
  let verification = await worker.request<Verification>('POST', path)
  process.once('SIGINT', () => {
    process.stderr.write('\nThe verification goes on. Run the command again to follow it.\n')
    process.exit(1)
  })
  const bar = progressBar()
  try {
    while (verification.state === 'running') {
      const { records_read: read, records_due: due, started_at: since } = verification
      bar.update(`Verifying ${name} since ${since}: ${read} records read`, read / due)
      await delay(POLL_MS)
      verification = await getPatiently<Verification>(worker, path)
    }
  } finally {
    bar.done()
  }
  if (verification.state === 'failed') throw new IcebridgeError('conflict', verification.error)
  const { report } = verification
  if (options.json) printJson(report)
  else process.stdout.write(`${render(report)}\n`)
  if (report.differs) process.exitCode = 1
}

export function addVerify(program: Command): void {
  remoteCommand(program, 'verify')
    .description('compare a topic in Kafka, in the diskless log and in its table')
    .argument('<topic>')
    .action(verify)
}
