// Makes one fault happen, and mends it.
import { setTimeout as sleep } from 'node:timers/promises'
import { freeze } from '../support/cluster.ts'
import { eventually } from '../support/eventually.ts'
import type { Worker } from '../support/worker.ts'
import { type Installation, PATIENCE } from './rig.ts'
import type { Fault, Trouble } from './schedule.ts'

type Mend = () => unknown

/** Where each kind of request goes, and the bytes that give it away. */
const REQUESTS = {
  'wal-upload': ['store', 'PUT /BUCKET/icebridge/wal/'],
  'table-upload': ['store', 'PUT /BUCKET/icebridge/tables/'],
  'state-upload': ['store', 'PUT /BUCKET/icebridge/sql/'],
  'database-commit': ['database', 'commit\0'],
  'table-commit': ['catalog', '"add-snapshot"'],
} as const

async function stopAll(workers: readonly Worker[], how: 'kill' | 'stop'): Promise<Mend> {
  await Promise.all(workers.map((worker) => worker[how]()))
  return () => Promise.all(workers.map((worker) => worker.restart()))
}

async function loseReply(
  { proxies, bucket }: Installation,
  to: keyof typeof REQUESTS,
): Promise<Mend> {
  const [server, marker] = REQUESTS[to]
  let isLost = false
  void proxies[server].loseReplyTo(marker.replace('BUCKET', bucket.name)).then(() => {
    isLost = true
  })
  await eventually(() => {
    if (!isLost) throw new Error(`No ${to} came whose reply could be lost.`)
  }, PATIENCE)
  return () => proxies[server].cut()
}

async function begin(rig: Installation, fault: Fault, inCharge: Worker | undefined): Promise<Mend> {
  if (fault.kind === 'kill-all') return stopAll(rig.workers, 'kill')
  if (fault.kind === 'lose-reply') return loseReply(rig, fault.to)
  if ('server' in fault) {
    const proxy = rig.proxies[fault.server]
    if (fault.kind === 'fail') proxy.refuse()
    else proxy.freeze()
    return () => proxy.heal()
  }
  const bystander = rig.workers.find((each) => each !== inCharge) as Worker
  const worker = fault.worker === 'in-charge' && inCharge ? inCharge : bystander
  if (fault.kind === 'freeze') return freeze(worker)
  return stopAll([worker], fault.kind === 'kill' ? 'kill' : 'stop')
}

export async function inflict(
  rig: Installation,
  { fault, lastsMs }: Trouble,
  inCharge: Worker | undefined,
): Promise<void> {
  const mend = await begin(rig, fault, inCharge)
  await sleep(lastsMs)
  await mend()
}
