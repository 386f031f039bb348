// Input at a limit passes, input just past it gets what docs/limits.md says, and the docs have the figure.
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { messageOf } from '../../schemas/errors.ts'
import { initCompression } from '../../schemas/kafka/compression.ts'
import { startWorker } from '../support/worker.ts'
import { PARSER_LIMITS } from './limit-cases.ts'
import { WORKER_LIMITS } from './limit-requests.ts'

await initCompression()
const worker = await startWorker()

const page = (name: string): string =>
  readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8')

function rowWithItsLinks(start: string): string {
  const lines = page('limits.md').split('\n')
  const row = lines.find((line) => line.startsWith(`| ${start}`)) ?? ''
  return [row, ...(row.match(/[\w-]+\.md/g) ?? []).map(page)].join('\n')
}

test.for([...PARSER_LIMITS, ...WORKER_LIMITS])(
  '%s: %d',
  async ([row, limit, past, provoke, figure]) => {
    const outcomeOf = async (size: number): Promise<string> => {
      try {
        return String(await provoke(size, worker))
      } catch (error) {
        return `Refused: ${messageOf(error)}`
      }
    }
    const within = await outcomeOf(limit)
    expect(within).not.toMatch(/^Refused/)
    expect(within).not.toMatch(past)
    expect(await outcomeOf(limit + 1)).toMatch(past)
    const spelled = figure ?? limit.toLocaleString('en-US')
    expect(rowWithItsLinks(row).includes(spelled), `The docs say ${spelled}`).toBe(true)
  },
)
