// CreateTopics: a diskless topic is a shell that Kafka creates fenced, and a log of ours.
import { IcebridgeError } from '../../../schemas/errors.ts'
import {
  CreateTopics,
  type CreateTopicsRequest,
  type CreateTopicsRequestCreatableTopic,
  type CreateTopicsResponse,
  type CreateTopicsResponseCreatableTopicResult,
  type Draft,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { failureOf } from '../../../schemas/kafka/failure.ts'
import {
  applyEdits,
  type Edit,
  isSwitch,
  kafkasOwn,
  ownEntries,
  wantsDiskless,
} from '../../topics/service.ts'
import { type Call, shellHandler } from '../handler.ts'
import { withFence } from '../shells.ts'
import { RESERVED } from '../stand-ins.ts'
import { forget } from './topic-changes.ts'

type CreateCall = Call<CreateTopicsRequest, CreateTopicsResponse>
type Wanted = CreateTopicsRequestCreatableTopic
type Result = CreateTopicsResponseCreatableTopicResult

export const createTopics = shellHandler(CreateTopics, { min: 2, max: 7 }, async (call) => {
  const { body, gateway } = call
  await gateway.router.locate(body.topics, 'writes')
  const classic: Wanted[] = []
  const diskless: Wanted[] = []
  const results: Draft<Result>[] = []
  for (const wanted of body.topics) {
    if (gateway.standIns.has(wanted)) results.push({ name: wanted.name, ...RESERVED })
    else if (mayWantDiskless(wanted)) diskless.push(wanted)
    else classic.push({ ...wanted, configs: wanted.configs.filter((edit) => !isSwitch(edit)) })
  }
  const response = await askKafka(call, classic, body.validateOnly)
  for (const wanted of diskless) {
    const result = await createDiskless(call, wanted).catch(failureOf)
    results.push({ name: wanted.name, ...result })
  }
  return { ...response, topics: [...response.topics, ...results] }
})

/** A wish that cannot be read is refused later, once Kafka has authorised the client. */
function mayWantDiskless({ configs }: Wanted): boolean {
  try {
    return wantsDiskless(configs) === true
  } catch {
    return true
  }
}

/** If Kafka finds a name free that we know, our topic was deleted there behind our back. */
async function askKafka(
  { body, gateway, forward }: CreateCall,
  topics: readonly Wanted[],
  validateOnly: boolean,
): Promise<CreateTopicsResponse> {
  const namesakes = topics.flatMap(({ name }) => gateway.topics.byName(name) ?? [])
  const response = await forward({ ...body, topics, validateOnly })
  for (const topic of namesakes) {
    const result = response.topics.find(({ name }) => name === topic.name)
    if (result?.errorCode === ErrorCode.NONE) await forget(gateway, topic)
  }
  return response
}

async function createDiskless(call: CreateCall, wanted: Wanted): Promise<Result> {
  const { topics, creations } = call.gateway
  const ask = async (configs: Edit[], validateOnly: boolean): Promise<Result> => {
    const [result] = (await askKafka(call, [{ ...wanted, configs }], validateOnly)).topics
    if (result !== undefined) return result
    throw new IcebridgeError('unavailable', `Kafka gave no answer for ${wanted.name}. Try again.`)
  }
  const kafkas = kafkasOwn(wanted.configs, topics.declared())
  const verdict = await ask(kafkas, true)
  if (verdict.errorCode !== ErrorCode.NONE) return verdict

  // Throws for a wish that cannot be read.
  wantsDiskless(wanted.configs)
  const settings = applyEdits({}, {}, wanted.configs)
  await topics.check(wanted.name, settings)
  // The trial's configs are the ones to show, since they lack the fence.
  const configs = [...(verdict.configs ?? []), ...ownEntries(topics.declared(), settings, true)]
  if (call.body.validateOnly) return { ...verdict, configs }

  const intent = await creations.begin(wanted.name, settings)
  const result = await ask(withFence(kafkas), false)
  if (result.errorCode === ErrorCode.NONE) {
    await creations.finish(intent)
    return { ...result, configs }
  }
  // After a timeout Kafka may still create the shell, and the intent must be there for it.
  if (result.errorCode !== ErrorCode.REQUEST_TIMED_OUT) await creations.end(intent)
  return result
}
