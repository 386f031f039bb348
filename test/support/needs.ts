// Tells tests whether this machine has the programs that they need.
import { kafkaProblem } from '../../plugins/demo/local-kafka.ts'
import { chromiumProblem } from './chromium.ts'
import { goProblem } from './go.ts'
import { javaCatalogProblem } from './java-catalog.ts'
import { postgresProblem } from './postgres.ts'
import { pythonProblem } from './python.ts'
import { redisProblem } from './redis.ts'
import { s3Problem } from './s3.ts'

const problems = {
  chromium: chromiumProblem,
  go: goProblem,
  'java-catalog': javaCatalogProblem,
  kafka: kafkaProblem,
  postgres: postgresProblem,
  python: pythonProblem,
  redis: redisProblem,
  s3: s3Problem,
} satisfies Record<string, () => string | undefined>

export type Need = keyof typeof problems

/**
 * For `describe.skipIf(lacks('kafka', 'python'))`. Prints what to install. Under CI=true it throws,
 * so that nothing is skipped there.
 */
export function lacks(...needs: Need[]): boolean {
  const reasons = needs.flatMap((need) => problems[need]() ?? []).join('\n')
  if (reasons === '') return false
  if (process.env.CI === 'true') throw new Error(reasons)
  process.stderr.write(`Skipping tests. ${reasons}\n`)
  return true
}
