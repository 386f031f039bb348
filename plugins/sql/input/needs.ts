// The services that reading a relation needs.
import type { Records } from '../../../runtime/hosted/records.ts'
import type { Formats, TopicSchema } from '../../formats/service.ts'
import type { Topics } from '../../topics/service.ts'

export interface SchemaNeeds {
  readonly formats: Pick<Formats, 'topicSchema' | 'resolve' | 'latest'>
  readonly topics: Pick<Topics, 'byName'>
}

export interface InputNeeds extends SchemaNeeds {
  readonly records: Pick<Records, 'partitionCounts' | 'batchReader'>
}

/** What the topic's `value.schema.*` names, if anything. */
export async function topicSchemaOf(
  { topics, formats }: SchemaNeeds,
  name: string,
): Promise<TopicSchema | undefined> {
  const topic = topics.byName(name)
  return topic && formats.topicSchema(topic)
}
