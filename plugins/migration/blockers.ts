// What in a topic itself keeps it from migrating, each with its remedy.
import type { Classic } from '../classic/service.ts'
import type { TopicConfigs, UpstreamTopic } from '../gateway/service.ts'
import { FENCE_BYTES } from '../topics/service.ts'
import { topicIdIn } from '../transactions/service.ts'
import { SIZE_LIMIT } from './fence.ts'
import { type Finding, refusalOf } from './plan/finding.ts'
import { transactionalProducers } from './transactions.ts'

const REGISTRY_TOPIC = '_schemas'

export interface Survey {
  readonly layout: UpstreamTopic
  readonly configs: TopicConfigs
  readonly hasTransactions: boolean
}

export function topicFindings({ layout, configs }: Survey): Finding[] {
  const config = { ...configs.defaults, ...configs.settings }
  const findings: Finding[] = []
  const block = (check: string, cause: string, remedy = 'Keep it classic.'): void =>
    void findings.push({ check, blocks: 'mirror', cause, remedy })
  if (layout.internal || layout.name === REGISTRY_TOPIC || topicIdIn(layout.name)) {
    block('internal', 'Kafka, its Schema Registry or Icebridge keeps its own state in it')
    return findings
  }
  if (config['unclean.leader.election.enable']?.toLowerCase() === 'true') {
    const cause = 'an unclean election could take back mirrored records'
    block('unclean-election', cause, 'Set unclean.leader.election.enable=false.')
  }
  if (Number(config[SIZE_LIMIT]) <= FENCE_BYTES) {
    const remedy = 'Check whether another Icebridge has migrated it.'
    block('shell', `its ${SIZE_LIMIT} is that of a shell`, remedy)
  }
  return findings
}

/** A mirror can do without the topic's settings. */
export async function surveyOf(
  classic: Classic,
  layout: UpstreamTopic,
  readsConfigs = true,
): Promise<Survey> {
  const [configs, producers] = await Promise.all([
    readsConfigs ? classic.describeConfigs(layout.name) : { settings: {}, defaults: {} },
    transactionalProducers(classic, layout),
  ])
  return { layout, configs, hasTransactions: producers.length > 0 }
}

export function blockerOf(survey: Survey): string | undefined {
  const blockers = topicFindings(survey)
  return blockers.length > 0 ? refusalOf(survey.layout.name, blockers) : undefined
}
