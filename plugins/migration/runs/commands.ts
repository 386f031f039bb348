// The `migrate` command.
import type { Command } from 'commander'
import {
  printJson,
  type RemoteOptions,
  remoteCommand,
  type WorkerClient,
  workerClient,
} from '../../../runtime/cli/remote.ts'
import { collectSetting } from '../../../runtime/cli/terminal.ts'
import { parseSetting, type SettingTexts } from '../../../runtime/settings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { TARGET, type Target } from '../journal.ts'
import { isPattern } from '../patterns.ts'
import { checkAll } from '../plan/commands.ts'
import type { MigratingStatus } from '../progress.ts'
import { confirmOrStop, getPatiently, leaveOnInterrupt, topicPath, topicsNamed } from '../remote.ts'
import { followRun, followTopic, type Say } from './follow.ts'
import { DEFAULT_CONCURRENCY, hasLimits, LIMITS, type Limits } from './limits.ts'
import type { RunStatus } from './run.ts'

interface Options extends RemoteOptions {
  readonly to?: string
  readonly set?: SettingTexts
  readonly yes?: boolean
  readonly concurrency?: string
  readonly bandwidth?: string
}

interface Order {
  readonly worker: WorkerClient
  readonly names: readonly string[]
  readonly request: { readonly to: Target; readonly settings: SettingTexts | undefined }
  readonly json: boolean
  readonly say: Say
}

async function migrate(typed: readonly string[], options: Options): Promise<void> {
  const given = typed.map((name) => name.trim())
  const to = parseSetting('--to', TARGET, options.to)
  const limits = {
    concurrency: parseSetting('--concurrency', LIMITS.concurrency, options.concurrency),
    bandwidth: parseSetting('--bandwidth', LIMITS.bandwidth, options.bandwidth),
  }
  const worker = workerClient(options)
  const names = await topicsNamed(worker, given)
  const question = `Move ${names.join(', ')} off Kafka's disks? Every client must use the gateway.`
  if (to === 'diskless') await confirmOrStop(question, options.yes)
  const request = { to, settings: options.set }
  // All are checked first, so that a mistake in the last name starts no migration.
  const spelledOut = names.filter((name) => given.includes(name))
  await checkAll(worker, spelledOut, request)
  const json = options.json ?? false
  const say: Say = (line) => void (json || process.stdout.write(`${line}\n`))
  const order = { worker, names, request, json, say }
  await (hasLimits(limits) || given.some(isPattern) ? asRun(order, limits) : allAtOnce(order))
}

async function allAtOnce({ worker, names, request, json, say }: Order): Promise<void> {
  for (const name of names) await worker.request('POST', `${topicPath(name)}/migrate`, request)
  leaveOnInterrupt('migration')
  const statuses: MigratingStatus[] = []
  for (const name of names) {
    const { status, message } = await followTopic(worker, name, request.to)
    statuses.push(status)
    say(message)
  }
  if (json) printJson(statuses)
}

async function asRun({ worker, names, request, json, say }: Order, limits: Limits): Promise<void> {
  const run = await worker.request<RunStatus>('POST', '/runs', {
    topics: names,
    ...request,
    ...limits,
  })
  leaveOnInterrupt('run')
  const migrated = new Set(await followRun(worker, run, say))
  if (json) {
    const statuses = await getPatiently<MigratingStatus[]>(worker, '/topics')
    printJson(statuses.filter(({ name }) => names.includes(name)))
  }
  const left = names.filter((name) => !migrated.has(name))
  if (left.length === 0) return
  const message = `This run did not migrate ${left.length} of its ${names.length} topics: ${left.join(', ')}. See "icebridge status", and migrate them again.`
  throw new IcebridgeError('conflict', message)
}

export function addMigrate(program: Command): void {
  remoteCommand(program, 'migrate')
    .description('move topics to object storage, and wait until they are there')
    .argument('<topic...>', "names, or patterns such as 'orders.*' and '/orders-(eu|us)/'")
    .option('--to <phase>', 'diskless (the default), or mirroring to leave the topic on Kafka')
    .option('--set <key=value>', 'a topic setting; may be repeated', collectSetting)
    .option(
      '--concurrency <count>',
      `topics at a time; ${DEFAULT_CONCURRENCY} with a pattern or --bandwidth`,
    )
    .option('--bandwidth <bytes>', 'what the topics read from Kafka in a second, together: 50MB')
    .option('-y, --yes', 'do not ask before the cutover')
    .action(migrate)
}
