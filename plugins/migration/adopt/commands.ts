// The `adopt` command.
import { setTimeout as delay } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { Command } from 'commander'
import {
  printJson,
  type RemoteOptions,
  remoteCommand,
  workerClient,
} from '../../../runtime/cli/remote.ts'
import { collectSetting, progressBar } from '../../../runtime/cli/terminal.ts'
import { duration, optional, parseSetting, type SettingTexts } from '../../../runtime/settings.ts'
import { confirmOrStop, topicPath } from '../remote.ts'
import { readCheckpoint } from './checkpoint.ts'
import { stillRunning } from './job-state.ts'
import type { AdoptReport, AdoptRequest } from './messages.ts'
import { printReport } from './printing.ts'
import { parseSource, refusal } from './source.ts'

const LOOK_EVERY_MS = 3000
const MAX_WAIT_MS = 600_000
const QUIET_HELP = 'how long the old job must have been silent; by default, twice its usual gap'

interface Options extends RemoteOptions {
  readonly table: string
  readonly from: string
  readonly dryRun?: boolean
  readonly set?: SettingTexts
  readonly quietMs?: string
  readonly yes?: boolean
}

type Ask = (more: Partial<AdoptRequest>) => Promise<AdoptReport>

function asker(topic: string, options: Options): Ask {
  const { table, from, set: settings } = options
  const source = parseSource(from)
  const quietMs = parseSetting('--quiet-ms', optional(duration(QUIET_HELP)), options.quietMs)
  const worker = workerClient(options)
  return async (more) => {
    const checkpoint =
      source.kind === 'spark' ? await readCheckpoint(source.checkpoint, topic) : undefined
    const request: AdoptRequest = { table, from, settings, checkpoint, quiet_ms: quietMs, ...more }
    return worker.request('POST', `${topicPath(topic)}/adopt`, request)
  }
}

/** Watches the old job until it has been silent for long enough, and refuses at a sign of life. */
async function untilStopped(ask: Ask): Promise<AdoptReport> {
  const first = await ask({ dry_run: true })
  const bar = progressBar()
  try {
    for (let report = first; ; report = await ask({ dry_run: true })) {
      const { job, offsets, blockers } = report
      if (job.running !== null) throw refusal(job.running)
      if (
        job.last_active_ms !== first.job.last_active_ms ||
        !isDeepStrictEqual(offsets, first.offsets)
      ) {
        throw refusal('The old job still runs: it has just moved on. Stop it, and adopt again.')
      }
      if (blockers.length > 0) throw refusal(blockers.join('\n'))
      const doubt = stillRunning(job)
      if (doubt === undefined) return report
      if (job.wait_ms > MAX_WAIT_MS) throw refusal(doubt)
      const label = `Making sure that the old job has stopped: ${Math.ceil(job.wait_ms / 1000)} s`
      bar.update(label, 1 - job.wait_ms / first.job.wait_ms)
      await delay(Math.min(job.wait_ms, LOOK_EVERY_MS))
    }
  } finally {
    bar.done()
  }
}

async function preview(ask: Ask, { json }: Options): Promise<void> {
  const report = await ask({ dry_run: true })
  if (json) printJson(report)
  else process.stdout.write(`${printReport(report)}\nThis was a dry run: nothing was changed.\n`)
  if (report.blockers.length > 0) process.exitCode = 1
}

async function adopt(ask: Ask, { json, yes }: Options): Promise<void> {
  const planned = await untilStopped(ask)
  const { topic, table, offsets } = planned
  if (!json) process.stdout.write(`${printReport(planned)}\n`)
  const question = `Continue ${table} from ${topic}? The old job must never write to it again.`
  if (!planned.adopted) await confirmOrStop(question, yes)
  const report = await ask({ expected_offsets: offsets ?? undefined })
  if (json) printJson(report)
  else
    process.stdout.write(
      `Icebridge ${planned.adopted ? 'already' : 'now'} fills ${table} from ${topic}.\n`,
    )
}

export function addAdopt(program: Command): void {
  remoteCommand(program, 'adopt')
    .description('continue an existing table from where its old job stopped')
    .argument('<topic>')
    .requiredOption('--table <ns.name>', 'the table')
    .requiredOption(
      '--from <source>',
      'spark:CHECKPOINT, connect:NAME, group:ID or columns:PARTITION,OFFSET',
    )
    .option('--dry-run', 'show the columns and the offsets, and change nothing')
    .option('--set <key=value>', 'a topic setting; may be repeated', collectSetting)
    .option('--quiet-ms <ms>', QUIET_HELP)
    .option('-y, --yes', 'do not ask first')
    .action((topic: string, options: Options) =>
      (options.dryRun ? preview : adopt)(asker(topic.trim(), options), options),
    )
}
