// The `detach` command.
import { setTimeout as delay } from 'node:timers/promises'
import type { Command } from 'commander'
import {
  printJson,
  type RemoteOptions,
  remoteCommand,
  type WorkerClient,
  workerClient,
} from '../../runtime/cli/remote.ts'
import { confirm, progressBar } from '../../runtime/cli/terminal.ts'
import { IcebridgeError, isKind } from '../../schemas/errors.ts'
import { describeFindings, type Report } from './report.ts'
import type { DetachStatus } from './status.ts'

const POLL_MS = 100
/** The worker restarts on the way, and a detach outlives one that dies. */
const PATIENCE_MS = 60_000
const QUESTION = 'Go on without Kafka? This cannot be undone.'
const NOTHING_FOUND: Report = { blockers: [], not_imported: [] }
const WAITING: Partial<Record<DetachStatus['stage'], readonly [string, number]>> = {
  holding: ['Waiting for open transactions', 0.25],
  closed: ['Importing from Kafka', 0.5],
  restarting: ['Restarting the workers', 0.75],
}

interface Options extends RemoteOptions {
  readonly yes?: boolean
  readonly dryRun?: boolean
}

function print(text: string, { json }: Options): void {
  if (!json) process.stdout.write(`${text}\n`)
}

async function detach(options: Options): Promise<void> {
  const worker = workerClient(options)
  let status = await worker.request<DetachStatus>('GET', '/detach')
  const report = status.stage === 'attached' ? await begin(worker, options) : NOTHING_FOUND
  const isBlocked = report.blockers.length > 0
  const isWaiting = !isBlocked && !options.dryRun
  if (isWaiting) status = await awaitEnd(worker)
  const hasFailed = isBlocked || (isWaiting && status.stage === 'attached')
  if (hasFailed) process.exitCode = 1
  if (options.json) printJson({ ...status, ...report })
  else if (isBlocked) print(`The detach is blocked:\n${describeFindings(report.blockers)}`, options)
  else if (!hasFailed) print(describeEnd(status), options)
  else throw new IcebridgeError('conflict', `Kafka is still in use. ${status.error}`)
}

async function begin(worker: WorkerClient, options: Options): Promise<Report> {
  const report = await worker.request<Report>('POST', '/detach', { dry_run: true })
  if (report.not_imported.length > 0) {
    print(`Cannot be imported:\n${describeFindings(report.not_imported)}`, options)
  }
  if (report.blockers.length > 0 || options.dryRun) return report
  if (!(await confirm(QUESTION, options.yes))) {
    throw new IcebridgeError('conflict', 'Nothing was changed.')
  }
  return worker.request<Report>('POST', '/detach', { dry_run: false })
}

async function awaitEnd(worker: WorkerClient): Promise<DetachStatus> {
  process.once('SIGINT', () => {
    process.stderr.write('\nThe detach goes on. Follow it with "icebridge detach --dry-run".\n')
    process.exit(1)
  })
  const bar = progressBar()
  try {
    for (let heardMs = Date.now(); ; await delay(POLL_MS)) {
      const status = await worker.request<DetachStatus>('GET', '/detach').catch((error) => {
        if (!isKind(error, 'unavailable') || Date.now() > heardMs + PATIENCE_MS) throw error
      })
      if (status === undefined) continue
      heardMs = Date.now()
      const progress = WAITING[status.stage]
      if (progress === undefined) return status
      bar.update(...progress)
    }
  } finally {
    bar.done()
  }
}

function describeEnd({ stage, imported }: DetachStatus): string {
  if (stage === 'attached') return 'Nothing blocks the detach.'
  if (stage === 'standalone') return 'This installation has never had a Kafka.'
  if (stage !== 'detached' || imported === null) return `A detach is under way: ${stage}.`
  const { groups, offsets, acls, transactional_ids: ids } = imported
  return [
    `Detached. Imported groups: ${groups}, offsets: ${offsets}, ACLs: ${acls}, transactional ids: ${ids}.`,
    'Back up the database now, since no earlier backup can be used.',
    'Then stop Kafka, and remove bootstrap.servers from the settings.',
  ].join('\n')
}

export default function addCommands(program: Command): void {
  remoteCommand(program, 'detach')
    .description('go on without Kafka, once every topic is diskless and finalized')
    .option('--dry-run', 'only list what blocks it, and what cannot be imported')
    .option('-y, --yes', 'do not ask first')
    .action(detach)
}
