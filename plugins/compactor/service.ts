// What others may know of the compactor: its connector, and each topic's freshness objective.
import { duration, parseSetting } from '../../runtime/settings.ts'
import type { Topic } from '../topics/service.ts'

export const COMPACTOR_CONNECTOR = 'icebridge-compactor'

const OBJECTIVE = 'freshness.objective.ms'

export const objectiveSettings = {
  [OBJECTIVE]: duration(
    'How far the table may lag behind the log. The topic is compacted in time for it, and a miss raises an alarm.',
    300_000,
    10,
  ),
}

export function freshnessObjectiveMs(topic: Topic | undefined): number {
  return parseSetting(OBJECTIVE, objectiveSettings[OBJECTIVE], topic?.settings[OBJECTIVE])
}
