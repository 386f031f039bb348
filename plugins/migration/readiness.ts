// The last checks before a cutover, while no client is held yet.
import type { Scope } from '../../runtime/plugin.ts'
import { deadline } from '../../runtime/waiting.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import type { Topic } from '../topics/service.ts'
import { blockerOf, surveyOf } from './blockers.ts'
import { driftOf } from './drift.ts'
import { proveFence } from './fence.ts'
import { layoutOf } from './kafka-view.ts'
import type { Migrations } from './needs.ts'
import { checkCutover } from './plan/clients.ts'
import { refusalOf } from './plan/finding.ts'
import { transactionRightFindings } from './plan/transaction-findings.ts'
import { untilItsTurn } from './quiesce.ts'
import { untilCloseBehind } from './seal-point.ts'
import { glanceAtTransactions } from './transactions.ts'

/** Throws `invalid` with what blocks the cutover. */
export async function untilReady(
  services: Migrations,
  topic: Topic,
  scope: Pick<Scope, 'signal' | 'log'>,
): Promise<{ hasTransactions: boolean }> {
  const { classic, topics, planning, cutoverTimeoutMs } = services
  await untilCloseBehind(services, topic, cutoverTimeoutMs / 4, scope.signal)
  await checkCutover(planning, topic, scope)
  const layout = await layoutOf(classic, topic)
  const survey = await surveyOf(classic, layout)
  const blocker = blockerOf(survey)
  if (blocker) throw new IcebridgeError('invalid', blocker)
  await proveFence(classic, layout, 'lifted')
  // The size limit has to be on record before the fence takes its place.
  const drift = driftOf(topics, topic, survey.configs)
  if (drift) await topics.configure(topic.id, drift.changes, drift.defaults)

  const hasTransactions =
    survey.hasTransactions || (await glanceAtTransactions(classic, topic.name)).length > 0
  if (hasTransactions) {
    const lacks = await transactionRightFindings(classic, layout)
    if (lacks.length > 0) throw new IcebridgeError('invalid', refusalOf(topic.name, lacks))
    await untilItsTurn(services, deadline(cutoverTimeoutMs, scope.signal))
  }
  return { hasTransactions }
}
