// The test suites, one project for each folder.
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'
import { AWS_ENV } from './support/aws.ts'

const SHORT_FAULT_RUN = 'test/chaos/short.test.ts'

/** The unit tests that take seconds, for their threads, processes or thousands of cases. */
const SLOW_UNITS = [
  '*/properties',
  'catalogs/credentials',
  'checks/rows',
  'compactor/{damage,keys,merge}',
  'formats/{evolution,topic-schemas}',
  'json/plain',
  'kafka/{batches,codec}',
  'parquet/{merge,replay,safeguards,service}',
  'plugins/tasks',
  'runtime/cli',
  'sql/{input,operators,operators-model,output,plan,sandbox}',
  'storage/s3-quirks',
].map((name) => `test/unit/${name}.test.ts`)
/** For `npm run test:unit`. Its files share their modules, which are most of what they cost. */
const QUICK = { exclude: SLOW_UNITS, isolate: false }

const suite = (name: string, timeoutMs: number, overrides = {}) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    testTimeout: timeoutMs,
    hookTimeout: timeoutMs,
    setupFiles: ['test/support/setup.ts'],
    env: { ...AWS_ENV, KAFKAJS_NO_PARTITIONER_WARNING: '1' },
    ...overrides,
  },
})

export default defineConfig(({ mode }) => ({
  root: fileURLToPath(new URL('..', import.meta.url)),
  test: {
    maxWorkers: 2,
    projects: [
      suite('unit', 60_000, mode === 'quick' ? QUICK : {}),
      suite('contract', 120_000),
      suite('interop', 300_000),
      suite('faults', 600_000),
      // Its three workers and four servers get the machine to themselves, after the other suites.
      suite('chaos-short', 900_000, { include: [SHORT_FAULT_RUN], sequence: { groupOrder: 1 } }),
      suite('chaos', 900_000, { exclude: [SHORT_FAULT_RUN] }),
      suite('fuzz', 900_000),
      suite('simulation', 900_000),
      suite('differential', 300_000),
      suite('engines', 900_000),
      suite('package', 900_000),
    ],
  },
}))
