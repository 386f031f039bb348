// Catching up with a backlog: the mirror to S3, without compaction, beside MirrorMaker 2 to three brokers.

import { cleanUp } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { type Cluster, createTopic, endOffsets } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { wholeNumberIn } from '../support/variables.ts'
import { askToMigrate, fill, untilMirrored } from './migrating.ts'
import type { BenchRow } from './run.ts'
import { cpuDuring, type Pids, peakMibOf } from './versus/cpu.ts'
import { startMirrorMaker } from './versus/mirror-maker.ts'
import { HAS_PEERS, medianOfRounds, PARTITIONS, SCALE, sideBySide } from './versus/rounds.ts'
import { brokerPids, startBrokers, startIcebridge } from './versus/sides.ts'

const BACKLOG = {
  partitions: PARTITIONS,
  recordsPerBatch: 16,
  megabytes: wholeNumberIn('BENCH_MEGABYTES', 1000) * SCALE,
}
const PATIENCE = { timeoutMs: SCALE * 600_000, intervalMs: 1000 }

interface Copier {
  readonly pids: Record<'copier' | 'destination' | 'database', Pids>
  /** Before the clock starts. */
  prepare?(topic: string): Promise<void>
  copy(topic: string): Promise<void>
}

async function mirrorMaker(source: Cluster): Promise<Copier> {
  const target = await startBrokers()
  const maker = await startMirrorMaker(source, target)
  return {
    pids: { copier: [maker.pid], destination: brokerPids(target), database: [] },
    prepare: (topic) => createTopic(target, topic, { partitions: PARTITIONS }),
    async copy(topic) {
      const wanted = await endOffsets(source, topic)
      await maker.start(topic)
      await eventually(async () => {
        const copied = await endOffsets(target, topic)
        return wanted.every((end, partition) => (copied[partition] ?? 0n) >= end)
      }, PATIENCE)
      await maker.stop(topic)
    },
  }
}

async function mirror(source: Cluster): Promise<Copier> {
  const settings = { 'bootstrap.servers': source.bootstrapServers, roles: 'gateway,tasks' }
  const { worker, pids } = await startIcebridge(settings)
  return {
    pids: { copier: pids.worker, destination: pids.store, database: pids.database },
    async copy(topic) {
      await askToMigrate(worker, topic, 'mirroring')
      await untilMirrored(worker, topic)
    },
  }
}

async function measure(startCopier: (source: Cluster) => Promise<Copier>) {
  const source = await startBrokers({ brokers: 1 })
  const { pids, prepare, copy } = await startCopier(source)
  const figures = await medianOfRounds(async (round) => {
    const topic = `backlog-${round}`
    await createTopic(source, topic, { partitions: PARTITIONS })
    const megabytes = (await fill(source, topic, BACKLOG)) / 1e6
    await prepare?.(topic)
    const { cpu, seconds } = await cpuDuring({ ...pids, source: brokerPids(source) }, () =>
      copy(topic),
    )
    const allSeconds = cpu.source + cpu.copier + cpu.destination + cpu.database
    return {
      MB: megabytes,
      seconds,
      'source CPU-s': cpu.source,
      'copier CPU-s': cpu.copier,
      'target or store CPU-s': cpu.destination,
      'database CPU-s': cpu.database,
      'MB per CPU-s of the copier': megabytes / cpu.copier,
      'of every server': megabytes / allSeconds,
    }
  })
  const peakMib = peakMibOf(pids.copier)
  await cleanUp()
  return { ...figures, "copier's peak RSS MiB": peakMib }
}

export default async function versusMirror(): Promise<BenchRow[]> {
  if (process.platform !== 'linux' || lacks('kafka', 'postgres', 's3')) return []
  const theirs = HAS_PEERS ? await measure(mirrorMaker) : undefined
  const ours = await measure(mirror)
  const compared = ['MB per CPU-s of the copier', 'of every server'] as const
  return sideBySide({ peer: 'MirrorMaker 2', goal: '2×', compared }, theirs, ours)
}
