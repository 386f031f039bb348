// How every fault run ends: the bucket is swept, the evidence judged, and the logs kept.
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Program } from '../../plugins/demo/programs.ts'
import { eventually } from '../support/eventually.ts'
import { listObjects } from './evidence.ts'
import type { Findings } from './judge.ts'
import { type Installation, PATIENCE } from './rig.ts'

const UPLOAD_DATE = /(<Key>icebridge\/(?:wal|tables)\/[^<]*<\/Key><LastModified>)20/g

/** An upload that was never committed is swept after ten minutes. Listings now make it old enough. */
export async function untilSwept(rig: Installation): Promise<void> {
  rig.proxies.store.edit = (chunk) =>
    Buffer.from(
      chunk.toString('latin1').replace(UPLOAD_DATE, (_all, head) => `${head}19`),
      'latin1',
    )
  const isSwept = async () => (await listObjects(rig)).every((key) => !/^(wal|sql)\//.test(key))
  await eventually(isSwept, PATIENCE).catch(() => undefined)
}

/** Deletion takes some rounds, so only findings that last count. */
export function untilClean<Evidence>(
  gather: () => Promise<Evidence>,
  judge: (evidence: Evidence) => Findings,
): Promise<Evidence> {
  return eventually(async () => {
    const evidence = await gather()
    const findings = judge(evidence)
    if (Object.keys(findings).length === 0) return evidence
    throw new Error(`The checker found: ${JSON.stringify(findings, undefined, 2)}`)
  }, PATIENCE)
}

export async function saveLogs(programs: Iterable<Program>): Promise<void> {
  const folder = process.env.CHAOS_LOGS
  if (!folder) return
  await mkdir(folder, { recursive: true })
  for (const { child, log } of programs)
    await writeFile(join(folder, `worker-${child.pid}.log`), log)
}
