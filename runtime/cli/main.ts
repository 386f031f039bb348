#!/usr/bin/env node
// The `icebridge` command: `start`, and whatever commands the plugins add.
import { pathToFileURL } from 'node:url'
import { Command, CommanderError } from 'commander'
import { isKind, messageOf } from '../../schemas/errors.ts'
import { importOwn } from '../built.ts'
import { BUILT_IN_FOLDER, modulesIn } from '../host/discovery.ts'
import type * as Serving from '../host/serve.ts'
import { redact } from '../secrets.ts'
import type { SettingTexts } from '../settings.ts'
import { VERSION } from '../version.ts'
import { collectSetting } from './terminal.ts'

const FAILED = 1
const WRONG_USAGE = 2

function report(error: unknown): void {
  if (error instanceof CommanderError) {
    // Commander has printed its message, or the help.
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE
    return
  }
  process.stderr.write(`error: ${redact(messageOf(error))}\n`)
  process.exitCode = isKind(error, 'invalid') ? WRONG_USAGE : FAILED
}

async function start(options: { config?: string; set?: SettingTexts }): Promise<void> {
  const { serve } = await importOwn<typeof Serving>(new URL('../host/serve.ts', import.meta.url))
  const sources = { file: options.config, env: process.env, overrides: options.set ?? {} }
  await serve(sources).catch(report)
  // A socket or timer that some plugin left open must not keep a stopped worker alive.
  process.stdout.write('', () => process.stderr.write('', () => process.exit()))
}

async function main(): Promise<void> {
  const program = new Command('icebridge')
    .description('Moves live Kafka topics to object storage, where each is also an Iceberg table.')
    .version(VERSION)
    .exitOverride()
  program
    .command('start')
    .description('run a worker')
    .option('--config <file>', 'a .properties file of worker settings')
    .option('--set <key=value>', 'a worker setting; may be repeated', collectSetting)
    .action(start)

  // A worker starts sooner without the other commands.
  const paths = process.argv[2] === 'start' ? [] : modulesIn(BUILT_IN_FOLDER, 'commands')
  for (const path of paths) {
    const commands: { default(program: Command): void } = await import(pathToFileURL(path).href)
    commands.default(program)
  }
  await program.parseAsync()
}

// A reader that has seen enough, such as `head`, is no reason to fail.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') report(error)
})
await main().catch(report)
