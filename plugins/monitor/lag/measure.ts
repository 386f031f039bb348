// Measures lag: reads the commits, then the end of whichever log serves each topic, then the ages.
import type { Log } from '../../diskless/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'
import type { OffsetMap } from '../../offset-map/service.ts'
import type { Topics } from '../../topics/service.ts'
import { endsOf } from '../kafka/logs.ts'
import { samplesAt } from '../kafka/samples.ts'
import type { GroupLag } from '../views.ts'
import { firstUnread, lagsOf, type Standing } from './arithmetic.ts'
import { dateInLog } from './log-ages.ts'
import type { Commits, Source } from './sources.ts'
import type { Stamps, Unread } from './stamps.ts'
import type { Ends, Findings } from './types.ts'

const MAX_KAFKA_READS = 512

export interface LagNeeds {
  readonly topics: Topics
  readonly offsets: OffsetMap
  readonly log: Log
}

/** The log that a topic's consumers read. It is Kafka's if it has a layout. */
interface Served {
  readonly topicId: string
  readonly layout: UpstreamTopic | undefined
  readonly partitions: readonly (Ends | undefined)[]
}

export async function measure(
  needs: LagNeeds,
  source: Source,
  stamps: Stamps,
  topic: string | undefined,
): Promise<Findings<GroupLag[]>> {
  // The ends are read after the commits, so that a group that keeps up is never beyond them.
  const read = await source.commits(topic)
  const served = await servedLogs(needs, read)
  const places = read.commits.flatMap((commit) => {
    const { partition } = commit
    const log = served.get(commit.topic)
    const ends = log?.partitions[partition]
    if (log === undefined || ends === undefined) return []
    const { topicId, layout } = log
    const { end } = ends
    const offset = firstUnread(commit, ends)
    const unread = offset === undefined ? undefined : { topicId, partition, offset, end, layout }
    return [{ commit, end, unread }]
  })

  const behind = places.flatMap(({ unread }) => unread ?? []).sort((a, b) => sizeOf(b) - sizeOf(a))
  const inLog = behind.filter(({ layout }) => layout === undefined)
  const inKafka = behind.flatMap(({ layout, ...unread }) => (layout ? [{ ...unread, layout }] : []))
  const inquiry = read.kafka?.inquiry
  const [estimates] = await Promise.all([
    dateInLog(needs, stamps, inLog),
    inquiry && stamps.search(inKafka, MAX_KAFKA_READS, (wave) => samplesAt(inquiry, wave)),
  ])
  const standings = places.map(({ commit, end, unread }): Standing => {
    const oldest = unread ? (stamps.oldestIn(unread) ?? estimates.get(unread)) : 'none'
    return { commit, end, oldest }
  })
  const problems = [...read.problems, ...(inquiry?.problems ?? [])]
  return { topics: lagsOf(standings, Date.now()), problems }
}

function sizeOf({ offset, end }: Unread): number {
  return Number(end - offset)
}

/** By name, for the topics in which some group has committed. */
async function servedLogs(
  { topics, offsets }: LagNeeds,
  { commits, kafka }: Commits,
): Promise<Map<string, Served>> {
  const names = [...new Set(commits.map(({ topic }) => topic))]
  const ours = names.flatMap((name) => topics.byName(name) ?? []).filter((t) => t.reads === 'log')
  const layouts = names
    .filter((name) => topics.byName(name)?.reads !== 'log')
    .flatMap((name) => kafka?.layouts.get(name) ?? [])
  const [outlines, kafkaEnds] = await Promise.all([
    ours.length === 0 ? undefined : offsets.outlines(ours.length === 1 ? ours[0]?.id : undefined),
    kafka && endsOf(kafka.inquiry, layouts),
  ])
  const served = new Map<string, Served>()
  for (const { name, id } of ours) {
    const partitions = (outlines?.get(id) ?? []).map(({ logStart, highWatermark }) => {
      return { start: logStart, end: highWatermark }
    })
    served.set(name, { topicId: id, layout: undefined, partitions })
  }
  for (const layout of layouts) {
    const partitions = kafkaEnds?.get(layout.name) ?? []
    served.set(layout.name, { topicId: layout.id, layout, partitions })
  }
  return served
}
