// AlterConfigs and IncrementalAlterConfigs, for topics and for the cluster's topic defaults.
import {
  AlterConfigs,
  type AlterConfigsResponse,
  type Draft,
  IncrementalAlterConfigs,
} from '../../../schemas/kafka/codec.ts'
import { ConfigResource } from '../../../schemas/kafka/configs.ts'
import { type Failure, failureOf } from '../../../schemas/kafka/failure.ts'
import { changesBetween, type Edit, EditOperation, type Topic } from '../../topics/service.ts'
import { type Call, type Handler, handler } from '../broker/handler.ts'
import { DONE, refusal } from '../broker/refusal.ts'
import { liveTopics } from '../broker/view.ts'
import { type Admin, untilKnown } from './context.ts'
import { barred, type Named } from './describe-configs.ts'
import { assertApplicable, asTopicEdits, editedSettings } from './edits.ts'
import { changeTopicDefaults, readTopicDefaults } from './import.ts'
import { KAFKA_DEFAULTS } from './kafka-settings.ts'
import { distinct, illegalName, NO_TOPIC, REPEATED } from './rules.ts'

interface Resource extends Named {
  readonly configs: readonly Edit[]
}
type AlterCall = Call<{ resources: readonly Resource[]; validateOnly: boolean }>

interface Manner {
  /** The older API replaces all of Kafka's settings. Ours stay unless they are named. */
  readonly replaces: boolean
  readonly validateOnly: boolean
}

/** The topics that have changed, or why none has. */
type Outcome = Topic[] | Failure

const FIXED = refusal(
  'INVALID_CONFIG',
  'Without Kafka, only topics and the default broker (--entity-default) can be altered. The rest are worker settings.',
)

export function alterConfigs(admin: Admin): Handler[] {
  return [
    handler(AlterConfigs, { min: 0, max: 2 }, (call) => alter(admin, call, true)),
    handler(IncrementalAlterConfigs, { min: 0, max: 1 }, (call) => alter(admin, call, false)),
  ]
}

async function alter(
  admin: Admin,
  call: AlterCall,
  replaces: boolean,
): Promise<Draft<AlterConfigsResponse>> {
  const { resources, validateOnly } = call.body
  const keyOf = (one: Named): string => `${one.resourceType} ${one.resourceName}`
  const repeated = new Set(
    distinct(resources, keyOf).flatMap(([one, isRepeated]) => (isRepeated ? [keyOf(one)] : [])),
  )
  const responses: (Named & Failure)[] = []
  let changed: Topic[] = []
  for (const resource of resources) {
    const { resourceType, resourceName } = resource
    const change = (): Promise<Outcome> => alterOne(admin, resource, { replaces, validateOnly })
    const outcome =
      (repeated.has(keyOf(resource)) ? REPEATED : malformed(resource.configs)) ??
      barred(call, 'alter-configs', resource) ??
      (await admin.inTurn(change).catch(failureOf))
    if (Array.isArray(outcome) && outcome.length > 0) changed = outcome
    responses.push({ resourceType, resourceName, ...(Array.isArray(outcome) ? DONE : outcome) })
  }
  await untilKnown(admin, changed)
  return { responses }
}

function malformed(edits: readonly Edit[]): Failure | undefined {
  if (new Set(edits.map(({ name }) => name)).size < edits.length) {
    return refusal('INVALID_REQUEST', 'A setting is named more than once.')
  }
  const empty = edits.find(
    (one) => one.value === null && one.configOperation !== EditOperation.DELETE,
  )
  return empty && refusal('INVALID_REQUEST', `${empty.name.slice(0, 200)} needs a value.`)
}

async function alterOne(admin: Admin, resource: Resource, manner: Manner): Promise<Outcome> {
  const { resourceType, resourceName, configs } = resource
  if (resourceType === ConfigResource.TOPIC) return alterTopic(admin, resource, manner)
  if (resourceType !== ConfigResource.BROKER || resourceName !== '') return FIXED
  return alterDefaults(admin, asTopicEdits(configs), manner)
}

async function alterTopic(
  { topics }: Admin,
  { resourceName: name, configs }: Resource,
  { replaces, validateOnly }: Manner,
): Promise<Outcome> {
  // In Kafka's order: the operations, the name, the values, and only then whether the topic exists.
  const declared = topics.declared()
  for (const edit of configs) assertApplicable(edit, declared)
  if (name === '') return refusal('INVALID_REQUEST', 'The topic needs a name.')
  const badName = illegalName(name)
  if (badName) return badName
  const topic = topics.byName(name)
  const kept = Object.entries(topic?.settings ?? {}).filter(
    ([key]) => !replaces || Object.hasOwn(declared, key),
  )
  const after = editedSettings(Object.fromEntries(kept), topic?.defaults ?? {}, configs, declared)
  if (topic === undefined) return NO_TOPIC
  await topics.check(name, after)
  return validateOnly
    ? []
    : [await topics.configure(topic.id, changesBetween(topic.settings, after))]
}

/** Each topic has its own copy of the defaults. If this is cut short, repeating it finishes it. */
async function alterDefaults(
  admin: Admin,
  edits: readonly Edit[],
  { replaces, validateOnly }: Manner,
): Promise<Outcome> {
  const { database, topics } = admin
  const before = await readTopicDefaults(database.sql)
  const after = editedSettings(replaces ? {} : before, {}, edits, {})
  if (validateOnly) return []
  const changes = changesBetween(before, after)
  await database.transaction((transaction) => changeTopicDefaults(transaction, changes))
  await topics.refresh()
  const keys = [...Object.keys(changes), ...edits.map(({ name }) => name)]
  const inForce = Object.entries({ ...KAFKA_DEFAULTS, ...after }).filter(([key]) =>
    keys.includes(key),
  )
  const changed: Topic[] = []
  for (const { id, defaults } of liveTopics(admin.topics)) {
    if (inForce.every(([key, value]) => defaults[key] === value)) continue
    changed.push(await topics.configure(id, {}, { ...defaults, ...Object.fromEntries(inForce) }))
  }
  return changed
}
