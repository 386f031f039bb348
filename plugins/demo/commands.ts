// The `demo` command.
import { type Command, Option } from 'commander'
import type { DemoOptions } from './demo.ts'

export default function addCommands(program: Command): void {
  program
    .command('demo')
    .description('migrate a topic of a real Kafka under live traffic, and show its table')
    .option('--bootstrap-server <host:port>', 'use this Kafka, on scratch topics')
    .addOption(
      new Option('--standalone', 'use no Kafka, as when there is no JDK').conflicts(
        'bootstrapServer',
      ),
    )
    .option('--keep', 'leave everything running until Ctrl-C')
    .action(async (options: DemoOptions) => {
      // Loaded here, so that other commands do not wait for its libraries.
      const { runDemo } = await import('./demo.ts')
      await runDemo(options)
    })
}
