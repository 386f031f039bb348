// Undoes what a worker that was frozen has put on a topic that is Kafka's again. Kafka's settings
// know nothing of our epochs, so a fence or a rollback's settings may arrive late.
import type { Topic } from '../topics/service.ts'
import { configsIfAllowed } from './drift.ts'
import { isFenced, liftFence } from './fence.ts'
import type { Migrations } from './needs.ts'
import { hasReplaySettings, restoreSettings } from './rollback/settings.ts'

/** Needs no right to change settings unless it finds something. */
export async function undoLateFence(
  { classic, topics }: Pick<Migrations, 'classic' | 'topics'>,
  topic: Topic,
): Promise<void> {
  const configs = await configsIfAllowed(classic, topic.name)
  if (!configs || (!isFenced(configs) && !hasReplaySettings(configs))) return
  await topics.refresh()
  if (topics.byId(topic.id)?.epoch !== topic.epoch) return
  await (isFenced(configs) ? liftFence(classic, topic) : restoreSettings(classic, topic, 'lifted'))
}
