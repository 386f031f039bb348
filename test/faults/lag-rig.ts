// Groups that stand at known offsets, and their lag as the monitor and as Kafka's own tool show it.
import { expect } from 'vitest'
import type { GroupLag } from '../../plugins/monitor/views.ts'
import { FindCoordinator, OffsetCommit, Produce } from '../../schemas/kafka/codec.ts'
import { encodeRecords } from '../../schemas/kafka/records.ts'
import { only, type Wire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { kafkaTool } from '../support/kafka.ts'
import { scrape } from '../support/metrics.ts'
import type { Worker } from '../support/worker.ts'

export const HOUR_MS = 3_600_000
/** Record N of a batch of `fill` is stamped N hours after this. */
export const START_MS = Date.now() - 24 * HOUR_MS

export async function fill(wire: Wire, name: string, index: number, count: number): Promise<void> {
  const records = encodeRecords(
    Array.from({ length: count }, (_, hours) => {
      return { timestamp: BigInt(START_MS + hours * HOUR_MS), value: Buffer.alloc(40) }
    }),
  )
  const topicData = [{ name, partitionData: [{ index, records }] }]
  await eventually(async () => {
    const { responses } = await wire.call(Produce, 9, { acks: -1, timeoutMs: 60_000, topicData })
    expect(only(only(responses).partitionResponses).errorCode).toBe(0)
  })
}

/** `offsets` is by partition number. */
export function commit(
  wire: Wire,
  groupId: string,
  name: string,
  offsets: number[],
): Promise<void> {
  const partitions = offsets.map((offset, partitionIndex) => {
    return { partitionIndex, committedOffset: BigInt(offset) }
  })
  return eventually(async () => {
    await wire.call(FindCoordinator, 3, { key: groupId })
    const { topics } = await wire.call(OffsetCommit, 8, { groupId, topics: [{ name, partitions }] })
    expect(only(topics).partitions.filter(({ errorCode }) => errorCode)).toEqual([])
  })
}

export function groupsOf(worker: Worker, topic: string): Promise<GroupLag[]> {
  return worker.get<GroupLag[]>(`/monitor/topics/${topic}/groups`)
}

/** Expects the route and the metrics to equal the tool's table, and returns its rows. */
export async function expectAsTool(worker: Worker, topics: string[]): Promise<string[]> {
  const args = ['--bootstrap-server', worker.bootstrapServers, '--describe', '--all-groups']
  const { stdout, stderr } = await kafkaTool('consumer-groups', [...args, '--timeout', '60000'])
  const rows = stdout
    .split('\n')
    .map((line) => line.trim().split(/\s+/).slice(0, 6))
    .filter(([, , partition]) => /^\d+$/.test(partition ?? ''))

  const shown: string[] = []
  for (const topic of topics) {
    for (const { group, partitions } of await groupsOf(worker, topic)) {
      for (const { partition, committed_offset, end_offset, lag_records } of partitions) {
        shown.push([group, topic, partition, committed_offset, end_offset, lag_records].join(' '))
      }
    }
  }
  expect(shown.sort(), stderr).toEqual(rows.map((row) => row.join(' ')).sort())

  const sums: Record<string, number> = {}
  for (const [group, topic, , , , lag] of rows) {
    sums[`${group} ${topic}`] = (sums[`${group} ${topic}`] ?? 0) + Number(lag)
  }
  await eventually(async () => {
    const series = (await scrape(worker.url)).find('icebridge_consumer_lag_records')
    const gauges = series.map(({ labels, value }) => [`${labels.group} ${labels.topic}`, value])
    expect(Object.fromEntries(gauges)).toEqual(sums)
  })
  return shown
}

/** Expects the age of a record with that timestamp, or 0 for none, in the route and the metrics. */
export async function expectAge(
  worker: Worker,
  labels: { topic: string; group: string },
  timestampMs: number | undefined,
): Promise<void> {
  const ageNow = (): number => (timestampMs === undefined ? 0 : (Date.now() - timestampMs) / 1000)
  await eventually(async () => {
    const least = ageNow()
    const lag = (await groupsOf(worker, labels.topic)).find(({ group }) => group === labels.group)
    const gauge = (await scrape(worker.url)).value('icebridge_consumer_lag_seconds', labels)
    for (const seconds of [lag?.lag_seconds, gauge]) {
      expect(seconds).toBeGreaterThanOrEqual(least)
      expect(seconds).toBeLessThanOrEqual(ageNow())
    }
  })
}
