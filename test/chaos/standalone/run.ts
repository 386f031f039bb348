// One fault run of a standalone cluster, from its seed to its verdict.
import { expect } from 'vitest'
import type { Program } from '../../../plugins/demo/programs.ts'
import type { Transaction } from '../../drivers/transactions/checker.ts'
import { Dice } from '../../support/dice.ts'
import { eventually } from '../../support/eventually.ts'
import { sqlClient } from '../../support/sql.ts'
import { saveLogs, untilClean, untilSwept } from '../ending.ts'
import { gather } from '../evidence.ts'
import { inflict } from '../faults.ts'
import { statusIn } from '../operator.ts'
import { PATIENCE, untilFlowing } from '../rig.ts'
import { describeTrouble, standaloneScheduleOf } from '../schedule.ts'
import {
  acknowledgedIn,
  BALANCES,
  CLICKS,
  judgeStandalone,
  LEDGER,
  type StandaloneEvidence,
  survivorsOf,
  WINDOWS,
  windowsOf,
} from './judge.ts'
import { type Rig, type Servers, startRig, stopRig, whoRunsQuery } from './rig.ts'

/** Waits until the query has committed a state with the clicks that are acknowledged by now. */
async function untilQueryHasRead(rig: Rig): Promise<void> {
  const goal = acknowledgedIn(rig, CLICKS).length
  await eventually(async () => {
    const [query] = await sqlClient(rig.workers[0]).run('SHOW QUERIES')
    expect(query.rows_read, JSON.stringify(query)).toBeGreaterThanOrEqual(goal)
  }, PATIENCE)
}

/** So that each fault finds everything at work. */
async function untilBusy(rig: Rig): Promise<void> {
  await Promise.all([
    untilFlowing(rig).then(() => untilQueryHasRead(rig)),
    ...rig.workloads.map((workload) => workload.progress(2)),
  ])
}

/** Stops the clients, and waits until the workers have nothing left to do. */
async function windDown(rig: Rig): Promise<void> {
  const { producers, consumers, workloads, workers } = rig
  await Promise.all([...producers, ...workloads].map((one) => one.stop()))
  await untilQueryHasRead(rig)
  const survivors = survivorsOf(acknowledgedIn(rig, BALANCES))
  const clicks = acknowledgedIn(rig, CLICKS)
  // Cleaning may take a topic's last tombstones before a slow consumer has them.
  const owed = { name: 'all', sent: [], acknowledged: [...clicks, ...survivors] }
  await Promise.all(consumers.map((consumer) => consumer.catchUp([owed])))
  await Promise.all(consumers.map((consumer) => consumer.stop()))

  const rows = {
    [CLICKS]: clicks.length,
    [BALANCES]: survivors.length,
    [WINDOWS]: windowsOf(clicks.length).length,
  }
  const isSettled = async (): Promise<void> => {
    for (const [topic, table_rows] of Object.entries(rows)) {
      expect(await statusIn(rig, topic)).toMatchObject({ wal_bytes: 0, table_rows })
    }
    expect(await statusIn(rig, LEDGER)).toMatchObject({ wal_bytes: 0 })
  }
  // If it never is, the judge says more exactly what is wrong.
  await eventually(isSettled, PATIENCE).catch(() => undefined)
  // Its topic and its table stay, and its state must leave the bucket.
  await sqlClient(workers[0]).run(`DROP STREAM ${WINDOWS}`)
  await untilSwept(rig)
}

async function gatherAll(rig: Rig): Promise<StandaloneEvidence> {
  const { workloads, follower, workers } = rig
  const ledger = await workers[0].get<{ id: string; parquet_files: number }>(`/topics/${LEDGER}`)
  return {
    ...(await gather(rig, { [CLICKS]: {}, [BALANCES]: {} })),
    transactions: workloads.flatMap(({ transactions }) => transactions),
    followed: await follower.until([]),
    ledgerFiles: { folder: `tables/${ledger.id}/data/`, count: ledger.parquet_files },
    ledgerErrors: [...workloads, follower].flatMap(({ errors }) => errors),
  }
}

function summaryOf(evidence: StandaloneEvidence): string {
  const count = (wanted: Transaction['outcome']): number =>
    evidence.transactions.filter(({ outcome }) => outcome === wanted).length
  const { tables } = evidence
  return [
    `${count('committed')} commits, ${count('aborted')} aborts, ${count('unknown')} in doubt`,
    `${tables[BALANCES].length} of ${acknowledgedIn(evidence, BALANCES).length} updates kept`,
    `${tables[WINDOWS].length} windows of ${tables[CLICKS].length} clicks`,
  ].join('; ')
}

/** Returns a line on what happened. Throws unless the run is clean, and says how to repeat it. */
export async function standaloneRun(
  servers: Servers,
  seed: number,
  stepCount: number,
): Promise<string> {
  const dice = new Dice(seed)
  const rig = await startRig(servers, dice)
  const steps = standaloneScheduleOf(dice, stepCount)
  const programs = new Set<Program>()
  const keepLogs = (): void => {
    for (const { program } of rig.workers) programs.add(program)
  }
  let doing = 'starting'
  try {
    await untilBusy(rig)
    for (const [at, step] of steps.entries()) {
      doing = `step ${at + 1} (${describeTrouble(step)})`
      keepLogs()
      await inflict(rig, step, await eventually(async () => (await whoRunsQuery(rig)) ?? false))
      await untilBusy(rig)
    }
    doing = 'the final check'
    await windDown(rig)
    const evidence = await untilClean(() => gatherAll(rig), judgeStandalone)
    return `${summaryOf(evidence)}. Faults: ${steps.map(describeTrouble).join('; ')}`
  } catch (cause) {
    const again = `CHAOS_SEED=${seed} CHAOS_SEEDS=1 CHAOS_STEPS=${stepCount} npm run test:chaos -- seeds`
    throw new Error(`Seed ${seed} failed in ${doing}. Run it again with:\n  ${again}`, { cause })
  } finally {
    keepLogs()
    await stopRig(rig)
    await saveLogs(programs)
  }
}
