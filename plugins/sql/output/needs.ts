// The services through which a query's rows reach their topic.
import type { Database } from '../../../runtime/services.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Log } from '../../diskless/service.ts'
import type { TopicAdmin } from '../../gateway/service.ts'
import type { Catalog, Tables } from '../../iceberg/service.ts'
import type { Topic, Topics } from '../../topics/service.ts'

export interface OutputNeeds {
  readonly database: Database
  readonly topics: Topics
  readonly topicAdmin: TopicAdmin
  readonly log: Log
  readonly tables: Tables
  readonly catalog: Catalog
}

export async function liveTopic(topics: Topics, topicId: string): Promise<Topic> {
  if (topics.byId(topicId) === undefined) await topics.refresh()
  const topic = topics.byId(topicId)
  if (topic !== undefined && !topic.deleted) return topic
  throw new IcebridgeError(
    'missing',
    `The output topic ${topic?.name ?? topicId} was deleted or moved to Kafka. Drop the query, and create it again.`,
  )
}
