// Divides the partitions of a sink's topics over its tasks, again whenever they change.
import { pause } from '../waiting.ts'
import type { HostedContext } from './needs.ts'
import type { TopicPartition } from './records.ts'
import type { SinkConfig } from './settings.ts'

const LIST_INTERVAL_MS = 5000

/** In turn, so that each busy topic is spread. No task is left without a partition. */
function divide(
  counts: readonly (readonly [topic: string, partitions: number])[],
  tasksMax: number,
): TopicPartition[][] {
  const all = counts
    .toSorted(([left], [right]) => (left < right ? -1 : 1))
    .flatMap(([topic, length]) => Array.from({ length }, (_, partition) => ({ topic, partition })))
  const tasks = Array.from({ length: Math.min(tasksMax, all.length) }, (): TopicPartition[] => [])
  for (const [index, partition] of all.entries()) tasks[index % tasks.length]?.push(partition)
  return tasks
}

export function checkSubscription(config: SinkConfig): Record<string, string> {
  if (Boolean(config.topics?.length) !== Boolean(config['topics.regex'])) return {}
  return { topics: 'A sink needs either topics or topics.regex, and not both.' }
}

export async function* planSink(
  { config, services, signal, log }: HostedContext<SinkConfig>,
  tasksMax: number,
): AsyncIterable<TopicPartition[][]> {
  const pattern = config['topics.regex']
  const names = pattern ? undefined : [...new Set(config.topics)]
  for (let planned: string | undefined; !signal.aborted; await pause(LIST_INTERVAL_MS, signal)) {
    const listed = await services.records.partitionCounts(names)
    const tasks = divide(
      [...listed].filter(([topic]) => pattern?.test(topic) ?? true),
      tasksMax,
    )
    if (JSON.stringify(tasks) === planned) continue
    planned = JSON.stringify(tasks)
    const missing = names?.filter((name) => !listed.has(name)) ?? []
    if (missing.length > 0) log.warn(`Waiting for these topics to exist: ${missing.join(', ')}`)
    yield tasks
  }
}
