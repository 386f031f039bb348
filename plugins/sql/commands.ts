// The `sql` command.
import { type Command, Option } from 'commander'
import { remoteCommand } from '../../runtime/cli/remote.ts'
import type { SqlOptions } from './cli/main.ts'

export default function addCommands(program: Command): void {
  remoteCommand(program, 'sql')
    .description('run SQL statements, or open a prompt')
    .addOption(new Option('-e, --execute <text>', 'the statements to run').conflicts('file'))
    .option('-f, --file <file>', 'a file of statements to run')
    .action(async (options: SqlOptions) => {
      const { runSql } = await import('./cli/main.ts')
      await runSql(options)
    })
}
