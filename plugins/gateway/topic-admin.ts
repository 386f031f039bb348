// Creates and deletes diskless topics for the worker's own plugins, as the worker's principal.
import type { SettingTexts } from '../../runtime/settings.ts'
import { deadline } from '../../runtime/waiting.ts'
import { IcebridgeError, isKind } from '../../schemas/errors.ts'
import { type Edit, kafkasOwn, type Topic, type Topics } from '../topics/service.ts'
import type { Creations } from './creations.ts'
import type { TopicAdmin, Upstream, WantedTopic } from './service.ts'
import { withFence } from './shells.ts'

/** A change holds even if some worker is slow to say that it knows. */
const SPREAD_MS = 5000

interface Services {
  readonly topics: Topics
  readonly upstream: Upstream
}

export function topicAdmin(
  services: Services,
  creations: Creations,
  signal: AbortSignal,
): TopicAdmin {
  const { topics, upstream } = services
  return {
    async create(wanted) {
      if (!upstream.keepsLogs) return createWithShell(services, creations, wanted)
      await upstream.createTopic(wanted)
      const topic = topics.byName(wanted.name)
      if (topic !== undefined) return topic
      throw new IcebridgeError('conflict', `${wanted.name} was deleted as soon as it was created.`)
    },
    async delete(topicId) {
      await upstream.deleteTopic(topicId)
      await topics.delete(topicId)
      const topic = topics.byId(topicId)
      if (topic)
        await topics.acknowledged(topic, deadline(SPREAD_MS, signal)).catch(() => undefined)
    },
  }
}

async function createWithShell(
  { topics, upstream }: Services,
  creations: Creations,
  wanted: WantedTopic,
): Promise<Topic> {
  const { name, settings } = wanted
  const edits = Object.entries(settings).map(([key, value]) => ({ name: key, value }))
  const shell = { ...wanted, settings: textsOf(withFence(kafkasOwn(edits, topics.declared()))) }
  try {
    // Without the trial, our intent could be applied to a shell that someone else has made.
    await upstream.createTopic(shell, true)
    await topics.check(name, settings)
    const intent = await creations.begin(name, settings)
    await upstream.createTopic(shell).catch(async (error: unknown) => {
      // After a timeout Kafka may still create the shell, and the intent must be there for it.
      if (!isKind(error, 'unavailable')) await creations.end(intent)
      throw error
    })
    return await creations.finish(intent)
  } catch (error) {
    // So that the caller finds the topic which a rival, or an attempt that crashed, has begun.
    if (isKind(error, 'conflict')) await creations.finishNamed(name)
    throw error
  }
}

function textsOf(edits: readonly Edit[]): SettingTexts {
  return Object.fromEntries(edits.map(({ name, value }) => [name, value ?? '']))
}
