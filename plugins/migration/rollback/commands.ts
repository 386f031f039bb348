// The `rollback` and `finalize` commands.
import { setTimeout as delay } from 'node:timers/promises'
import type { Command } from 'commander'
import {
  printJson,
  type RemoteOptions,
  remoteCommand,
  workerClient,
} from '../../../runtime/cli/remote.ts'
import { progressBar } from '../../../runtime/cli/terminal.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Progress } from '../progress.ts'
import { confirmOrStop, leaveOnInterrupt, POLL_MS, statusOf, topicPath } from '../remote.ts'
import { finalizeProgress, rollbackProgress, type Status } from './progress.ts'

interface Action {
  readonly description: string
  readonly noun: string
  question(name: string): string
  progress(status: Status, atStart: Status): Progress
}

const ACTIONS: Readonly<Record<string, Action>> = {
  rollback: {
    description: 'move a migrated topic back to Kafka, with what was written since',
    noun: 'rollback',
    question: (name) => `Move ${name} back to Kafka's disks? Every client must use the gateway.`,
    progress: rollbackProgress,
  },
  finalize: {
    description: "give up a topic's way back, and free Kafka's disks",
    noun: 'finalization',
    question: (name) => `Delete Kafka's copy of ${name}? It can then never be rolled back.`,
    progress: finalizeProgress,
  },
}

async function run(
  verb: string,
  action: Action,
  name: string,
  options: RemoteOptions & { readonly yes?: boolean },
): Promise<void> {
  await confirmOrStop(action.question(name), options.yes)
  const worker = workerClient(options)
  await worker.request('POST', `${topicPath(name)}/${verb}`)
  leaveOnInterrupt(action.noun)
  const bar = progressBar()
  for (let atStart: Status | undefined; ; await delay(POLL_MS)) {
    const status = await statusOf<Status>(worker, name)
    atStart ??= status
    const progress = action.progress(status, atStart)
    if (progress.state === 'running') {
      bar.update(progress.message, progress.fraction)
      continue
    }
    bar.done()
    if (progress.state === 'failed') throw new IcebridgeError('conflict', progress.message)
    return options.json ? printJson(status) : void process.stdout.write(`${progress.message}\n`)
  }
}

export function addRollback(program: Command): void {
  for (const [verb, action] of Object.entries(ACTIONS)) {
    remoteCommand(program, verb)
      .description(action.description)
      .argument('<topic>')
      .option('-y, --yes', 'do not ask first')
      .action((name: string, options: RemoteOptions) => run(verb, action, name.trim(), options))
  }
}
