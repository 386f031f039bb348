// The `cancel` command.
import { setTimeout as delay } from 'node:timers/promises'
import type { Command } from 'commander'
import {
  printJson,
  type RemoteOptions,
  remoteCommand,
  type WorkerClient,
  workerClient,
} from '../../../runtime/cli/remote.ts'
import { progressBar } from '../../../runtime/cli/terminal.ts'
import { confirmOrStop, leaveOnInterrupt, POLL_MS, statusOf, topicPath } from '../remote.ts'
import { type Cancelled, describeOutcome } from './outcome.ts'

async function untilFinished(worker: WorkerClient, name: string): Promise<void> {
  const bar = progressBar()
  try {
    for (; ; await delay(POLL_MS)) {
      const { phase, alarms, ...more } = await statusOf(worker, name)
      // Only a topic that still has a log shows its id.
      if (phase !== 'classic' || !('id' in more)) return
      const obstacles = alarms.map(({ message }) => message)
      bar.update([`${name}: waiting for the table to catch up.`, ...obstacles].join(' '), 0)
    }
  } finally {
    bar.done()
  }
}

async function cancel(given: string, options: RemoteOptions & { yes?: boolean }): Promise<void> {
  const name = given.trim()
  await confirmOrStop(`Stop mirroring ${name}, and free its log?`, options.yes)
  const worker = workerClient(options)
  const ask = (): Promise<Cancelled> => worker.request('POST', `${topicPath(name)}/cancel`)
  let outcome = await ask()
  leaveOnInterrupt('cancel')
  while (outcome.state !== 'cancelled') {
    await untilFinished(worker, name)
    outcome = await ask()
  }
  if (options.json) printJson(outcome)
  else process.stdout.write(`${describeOutcome(outcome)}\n`)
}

export function addCancel(program: Command): void {
  remoteCommand(program, 'cancel')
    .description('stop a mirror and free its log; the table catches up, and stays')
    .argument('<topic>')
    .option('-y, --yes', 'do not ask first')
    .action(cancel)
}
