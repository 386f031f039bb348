// Runs every benchmark in this folder, or those whose names contain an argument.
// A NAME.bench.ts file default-exports a function that returns its rows.
import { readdir } from 'node:fs/promises'
import { availableParallelism, cpus } from 'node:os'
import { AWS_ENV } from '../support/aws.ts'
import { cleanUp, forgetEndedPrograms, logTails } from '../support/cleanup.ts'

const SUFFIX = '.bench.ts'
/** These take so long that they run only when an argument is their whole name. */
const ON_REQUEST = ['soak']

/** Column names, with their units, and values. */
export type BenchRow = Readonly<Record<string, string | number | bigint | boolean | undefined>>
export type Benchmark = () => Promise<readonly BenchRow[]> | readonly BenchRow[]

function formatCell(value: BenchRow[string]): string {
  if (typeof value !== 'number') return String(value ?? '')
  const maximumFractionDigits = Math.abs(value) < 100 ? 2 : 0
  return value.toLocaleString('en-US', { maximumFractionDigits })
}

/** A Markdown table, ready for the docs. */
function formatTable(rows: readonly BenchRow[]): string {
  const names = [...new Set(rows.flatMap(Object.keys))]
  const cells = [names, ...rows.map((row) => names.map((name) => formatCell(row[name])))]
  const widths = names.map((_, column) => Math.max(...cells.map((row) => row[column]?.length ?? 0)))
  const rule = widths.map((width) => '-'.repeat(width))
  return cells
    .toSpliced(1, 0, rule)
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n')
}

async function runBenchmark(name: string): Promise<void> {
  console.log(`\n## ${name}\n`)
  try {
    const module: { default: Benchmark } = await import(`./${name}${SUFFIX}`)
    console.log(formatTable(await module.default()))
  } catch (error) {
    console.error(logTails(), error)
    process.exitCode = 1
  } finally {
    await cleanUp()
    forgetEndedPrograms()
  }
}

const files = await readdir(new URL('.', import.meta.url))
const known = files.filter((file) => file.endsWith(SUFFIX)).map((file) => file.replace(SUFFIX, ''))
const wanted = process.argv.slice(2)
const matches = (name: string, part: string): boolean =>
  ON_REQUEST.includes(name) ? name === part : name.includes(part)
const unknown = wanted.filter((part) => !known.some((name) => matches(name, part)))
if (unknown.length > 0) {
  console.error(`No benchmark matches ${unknown.join(', ')}. There are: ${known.join(', ')}.`)
  process.exit(2)
}

Object.assign(process.env, AWS_ENV)
console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`)
for (const name of known.sort()) {
  const isDefault = wanted.length === 0 && !ON_REQUEST.includes(name)
  if (isDefault || wanted.some((part) => matches(name, part))) await runBenchmark(name)
}
