// A standalone worker under steady load for SOAK_MINUTES: whatever it holds must stop growing.
import { startWorker } from '../support/worker.ts'
import type { BenchRow } from './run.ts'
import { measure } from './soak/gauges.ts'
import { isFlat, type Sample, type Trend, trendsOf } from './soak/growth.ts'
import { type Chore, FORGETFUL, prepareLoad, repeat } from './soak/load.ts'

const MINUTES = Number(process.env.SOAK_MINUTES ?? 20)
const SAMPLE_EVERY_MS = 5000

function verdictOn(trend: Trend): string {
  const { first, middle, last } = trend
  if (!isFlat(trend)) return 'GROWS'
  return last > middle && middle > first ? 'rises within its margin' : ''
}

function rowOf(trend: Trend): BenchRow {
  const { name, unit, first, middle, last, limit } = trend
  const thirds = { 'first third': first, 'middle third': middle, 'last third': last }
  return { gauge: name, unit, ...thirds, limit, verdict: verdictOn(trend) }
}

export default async function soak(): Promise<BenchRow[]> {
  if (!(MINUTES > 0)) throw new Error('SOAK_MINUTES must be a number above 0, such as 20.')
  if (process.platform !== 'linux') throw new Error('The soak reads /proc, so it needs Linux.')
  const worker = await startWorker(FORGETFUL)
  const { chores, consumed } = await prepareLoad(worker)
  const samples: Sample[] = []
  const reads: ReadonlyMap<string, number>[] = []
  const sampling: Chore = {
    name: 'samples',
    everyMs: SAMPLE_EVERY_MS,
    run: async () => {
      samples.push(await measure(worker))
      reads.push(new Map(consumed))
    },
  }
  let endMs = performance.now() + MINUTES * 60_000
  const done = await Promise.all(
    [...chores, sampling].map(
      async (chore) => `${await repeat(chore, () => performance.now() < endMs)} ${chore.name}`,
    ),
  ).finally(() => {
    // One chore's failure ends the others.
    endMs = 0
  })
  const read = [...consumed].map(([topic, count]) => `${count} of ${topic}`)
  console.log(`${MINUTES} minutes: ${done.join(', ')}. Records read: ${read.join(', ')}.\n`)

  // A worker that has stopped working is flat too.
  const late = reads[Math.floor(reads.length * 0.9)]
  const stalled = [...consumed].filter(([topic, count]) => count === late?.get(topic))
  const trends = trendsOf(samples)
  const faults = [
    ...stalled.map(([topic]) => `Nothing was read from ${topic} in the last tenth of the run.`),
    ...trends.filter((trend) => !isFlat(trend)).map(({ name }) => `"${name}" grows.`),
  ]
  if (faults.length > 0) {
    console.error(`${worker.program.tail()}\n\nThe soak failed:\n${faults.join('\n')}\n`)
    process.exitCode = 1
  }
  return trends.filter(({ middle, last }) => middle !== 0 || last !== 0).map(rowOf)
}
