// Where committed offsets come from: Kafka's coordinators, or a standalone cluster's database.
import type { Database } from '../../../runtime/services.ts'
import type { Classic, KafkaClient } from '../../classic/service.ts'
import type { UpstreamTopic } from '../../gateway/service.ts'
import { storedOffsets } from '../../standalone/service.ts'
import type { Topics } from '../../topics/service.ts'
import { commitsIn } from '../kafka/commits.ts'
import { Inquiry } from '../kafka/inquiry.ts'
import type { Commit } from './arithmetic.ts'

const MAX_STORED_OFFSETS = 100_000

export interface Commits {
  readonly commits: readonly Commit[]
  readonly problems: readonly string[]
  /** Absent without Kafka. */
  readonly kafka?: {
    readonly inquiry: Inquiry
    readonly layouts: ReadonlyMap<string, UpstreamTopic>
  }
}

export interface Source {
  /** Absent without Kafka. */
  inquire?(): Inquiry
  commits(topic: string | undefined): Promise<Commits>
}

export function kafkaSource(classic: Classic, client: KafkaClient, signal: AbortSignal): Source {
  const inquire = (): Inquiry => new Inquiry(classic, client, signal)
  return {
    inquire,
    async commits(topic) {
      const inquiry = inquire()
      const layouts = (await inquiry.layouts(topic)) ?? new Map<string, UpstreamTopic>()
      const only = topic === undefined ? undefined : layouts.get(topic)
      const commits = layouts.size === 0 ? [] : await commitsIn(inquiry, only)
      return { commits, problems: [], kafka: { inquiry, layouts } }
    },
  }
}

export function storedSource(database: Database, topics: Topics): Source {
  return {
    async commits(name) {
      const id = name === undefined ? undefined : topics.byName(name)?.id
      if (name !== undefined && id === undefined) return { commits: [], problems: [] }
      const rows = await storedOffsets(database, id, MAX_STORED_OFFSETS + 1)
      const cutGroup = rows[MAX_STORED_OFFSETS]?.groupId
      const commits = rows.flatMap(({ groupId, topicId, partition, offset }) => {
        const topic = topics.byId(topicId)
        if (topic === undefined || topic.deleted || groupId === cutGroup) return []
        return [{ groupId, topic: topic.name, partition, offset }]
      })
      const problem = `Groups have over ${MAX_STORED_OFFSETS} committed offsets, so the lags of some are missing. Delete unused groups with kafka-consumer-groups.sh.`
      return { commits, problems: cutGroup === undefined ? [] : [problem] }
    },
  }
}
