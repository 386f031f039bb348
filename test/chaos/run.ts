// One fault run from its seed to its verdict.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import type { Program } from '../../plugins/demo/programs.ts'
import { eventually } from '../support/eventually.ts'
import { saveLogs, untilClean, untilSwept } from './ending.ts'
import { gather } from './evidence.ts'
import { inflict } from './faults.ts'
import { type Evidence, judge } from './judge.ts'
import { insist, type Note, statusIn, untilDone, whoReaches } from './operator.ts'
import { PATIENCE, RETENTION, type Rig, startRig, untilFlowing } from './rig.ts'
import { describeStep, MOVING_TOPICS, type Step, scheduleOf } from './schedule.ts'

async function take(rig: Rig, step: Step, note: Note): Promise<void> {
  const listening = new AbortController()
  const reached = whoReaches(rig, step, listening.signal)
  await insist(rig, step, note)
  const done = untilDone(rig, step, note)
  const inCharge = await Promise.race([reached, done]).finally(() => listening.abort())
  const faulting = sleep(step.delayMs).then(() => inflict(rig, step, inCharge ?? undefined))
  await Promise.all([done, faulting])
  await untilFlowing(rig)
}

/** Stops the clients, and waits until the workers have nothing left to do. */
async function windDown(rig: Rig, steps: readonly Step[], note: Note): Promise<void> {
  const { producers, consumers } = rig
  // A topic that no step has touched needs a table too.
  for (const topic of MOVING_TOPICS.filter((name) => steps.every((step) => step.topic !== name))) {
    await insist(rig, { action: 'mirror', topic }, note)
  }
  await Promise.all(producers.map((producer) => producer.stop()))
  // Retention may take a topic's last records before a slow consumer has them.
  const lasting = producers.filter(({ sent }) => !RETENTION[sent[0]?.topic ?? '']?.logMs)
  await Promise.all(consumers.map((consumer) => consumer.catchUp(lasting)))
  await Promise.all(consumers.map((consumer) => consumer.stop()))
  for (const { acknowledged } of producers) {
    const topic = acknowledged[0]?.topic ?? ''
    const rows = RETENTION[topic]?.tableMs === undefined ? acknowledged.length : 0
    const isSettled = async (): Promise<void> => {
      const status = await statusIn(rig, topic)
      expect(status, JSON.stringify(status)).toMatchObject({ wal_bytes: 0, table_rows: rows })
    }
    // If it never is, the judge says more exactly what is wrong.
    await eventually(isSettled, PATIENCE).catch((error) => note(error.message))
  }
  await untilSwept(rig)
}

/** Throws unless the run is clean, and says how to repeat it. The workers are left running. */
export async function faultRun(
  seed: number,
  stepCount: number,
): Promise<{ rig: Rig; evidence: Evidence }> {
  const note: Note = (line) => console.log(`${new Date().toISOString()} seed ${seed}: ${line}`)
  const steps = scheduleOf(seed, stepCount)
  const programs = new Set<Program>()
  let doing = 'starting'
  try {
    note(doing)
    const rig = await startRig()
    const keepLogs = (): void => {
      for (const { program } of rig.workers) programs.add(program)
    }
    keepLogs()
    await untilFlowing(rig)
    for (const [at, step] of steps.entries()) {
      doing = `step ${at + 1} (${describeStep(step)})`
      note(doing)
      await take(rig, step, note).finally(keepLogs)
    }
    doing = 'the final check'
    note(doing)
    await windDown(rig, steps, note)
    const evidence = await untilClean(() => gather(rig, RETENTION), judge)
    const records = rig.producers.flatMap(({ acknowledged }) => acknowledged).length
    note(`clean, with ${records} records and ${evidence.objects.length} objects`)
    return { rig, evidence }
  } catch (cause) {
    const again = `CHAOS_SEED=${seed} CHAOS_STEPS=${stepCount} npm run test:chaos -- long`
    throw new Error(`Seed ${seed} failed in ${doing}. Run it again with:\n  ${again}`, { cause })
  } finally {
    await saveLogs(programs)
  }
}
