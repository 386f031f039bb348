// Runs the checks that `plan` and `migrate` share. It changes nothing.
import { parseSetting, parseSettings, type SettingTexts } from '../../../runtime/settings.ts'
import { deadline } from '../../../runtime/waiting.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { KafkaClient } from '../../classic/service.ts'
import type { Topic } from '../../topics/service.ts'
import { type Survey, surveyOf, topicFindings } from '../blockers.ts'
import { TARGET, type Target } from '../journal.ts'
import { insist, layoutNamed } from '../kafka-view.ts'
import { type Access, accessTo, hostAclsOf, quotasOf } from './access.ts'
import { type Clients, clientFindings, waitingIn } from './client-findings.ts'
import { surveyClients, withKafka } from './clients.ts'
import {
  aclFindings,
  quietFindings,
  quotaFindings,
  registryFindings,
  rightFindings,
  volumeFindings,
} from './cluster-findings.ts'
import { HEARTBEAT_MS } from './consumers.ts'
import { type Finding, orUnknown, Unknown, unchecked, type Verdict, verdictOf } from './finding.ts'
import { type SortedSettings, sortSettings } from './given-settings.ts'
import { partitionFacts } from './partition-facts.ts'
import type { Planning } from './planning.ts'
import { CUTOVER_SETTINGS } from './settings.ts'
import {
  compactionFindings,
  TRANSACTIONS_WARNING,
  transactionRightFindings,
} from './transaction-findings.ts'
import { type Volume, volumeOf } from './volume.ts'

/** Long enough for an election. */
const PATIENCE_MS = 10_000
const REGISTRY_MS = 3000

export interface Intent {
  readonly to?: string
  readonly settings?: SettingTexts
}

export interface Facts {
  readonly replicas: number
  readonly volume: Volume | Unknown
  /** Absent unless the target is diskless. */
  readonly clients: Clients | undefined
}

export interface Checked extends Verdict {
  readonly target: Target
  readonly known: Topic | undefined
  readonly changes: SortedSettings
  /** The topic's settings with the changes. */
  readonly settings: SettingTexts
  /** These two are absent for a topic that is past mirroring, or that the worker may not read. */
  readonly survey?: Survey
  readonly facts?: Facts
}

/** A plan is `thorough`: it goes on after a blocker, and always measures the latency. */
export async function checkMigration(
  { planning }: { readonly planning: Planning },
  name: string,
  intent: Intent,
  depth: 'enough' | 'thorough' = 'enough',
): Promise<Checked> {
  const { topics } = planning
  const target = parseSetting('to', TARGET, intent.to)
  await topics.refresh()
  const known = topics.byName(name)
  if (known?.phase === 'rollback') {
    throw new IcebridgeError('conflict', `${name} is being rolled back. Migrate it after that.`)
  }
  const isPast = known !== undefined && known.phase !== 'mirroring'
  if (isPast && known.phase !== 'classic' && target === 'mirroring') {
    throw new IcebridgeError('conflict', `${name} is past mirroring: it is in ${known.phase}.`)
  }
  const { access, survey } = isPast ? {} : await look(planning, name)
  if (access && !survey) {
    const verdict = verdictOf(rightFindings(access.lacks, false))
    return { ...verdict, target, known, changes: { ours: {}, kafkas: {} }, settings: {} }
  }
  if (known && survey && known.id !== survey.layout.id) {
    throw new IcebridgeError('unavailable', `${name} was just created anew. Try again shortly.`)
  }
  const configs = known ?? survey?.configs ?? { settings: {}, defaults: {} }
  const changes = sortSettings(topics, configs, intent.settings ?? {})
  const settings = { ...configs.settings, ...changes.kafkas, ...changes.ours }
  const checked = { target, known, changes, settings }
  const findings: Finding[] = []
  if (access && survey) {
    const inKafka = {
      ...survey.configs,
      settings: { ...survey.configs.settings, ...changes.kafkas },
    }
    findings.push(...topicFindings({ ...survey, configs: inKafka }))
    if (target === 'diskless') findings.push(...rightFindings(access.lacks))
  }
  if (findings.length > 0 && depth === 'enough') return { ...checked, ...verdictOf(findings) }
  await topics.check(name, settings, survey?.layout.id)
  if (!access || !survey) return { ...checked, ...verdictOf([]) }

  const { more, ...facts } = await withKafka(planning, (kafka) =>
    examine(planning, kafka, survey, checked, depth === 'thorough'),
  )
  const verdict = verdictOf([...findings, ...more])
  return { ...checked, ...verdict, survey, facts: { ...facts, replicas: access.replicas } }
}

function look(planning: Planning, name: string): Promise<{ access?: Access; survey?: Survey }> {
  const { classic, signal } = planning
  return insist(deadline(PATIENCE_MS, signal), async () => {
    const access = await accessTo(classic, name)
    if (access.lacks.includes('Read')) return { access }
    const layout = await layoutNamed(classic, name)
    const readsConfigs = !access.lacks.includes('DescribeConfigs')
    return { access, survey: await surveyOf(classic, layout, readsConfigs) }
  })
}

async function examine(
  planning: Planning,
  kafka: KafkaClient,
  { layout, configs, hasTransactions }: Survey,
  { target, settings }: Pick<Checked, 'target' | 'settings'>,
  isThorough: boolean,
): Promise<Omit<Facts, 'replicas'> & { more: Finding[] }> {
  const { mirror, formats, signal } = planning
  const isTiered = configs.settings['remote.storage.enable']?.toLowerCase() === 'true'
  const measuring = partitionFacts(kafka, mirror, layout)
  const [volume, registry] = await Promise.all([
    orUnknown(
      measuring.then((all) => volumeOf(all, isTiered, Date.now())),
      signal,
    ),
    orUnknown(
      formats.checkRegistry().then(() => undefined),
      signal,
      REGISTRY_MS,
    ),
  ])
  const more = [
    ...volumeFindings(volume),
    ...registryFindings(registry),
    ...compactionFindings({ ...configs.defaults, ...settings }),
  ]
  if (target === 'mirroring') return { volume, clients: undefined, more }

  const wishes = parseSettings(CUTOVER_SETTINGS, settings)
  const needsLatency = (writes: Clients['writes']): boolean =>
    isThorough || wishes['latency.objective.ms'] !== undefined || waitingIn(writes).length > 0
  const [clients, hostAcls, quotas] = await Promise.all([
    surveyClients(planning, { kafka, layout, patienceMs: HEARTBEAT_MS, needsLatency, signal }),
    orUnknown(hostAclsOf(kafka, layout.name), signal),
    orUnknown(quotasOf(kafka), signal),
  ])
  more.push(
    ...clientFindings(clients, wishes),
    ...quietFindings(volume, clients.writes),
    ...aclFindings(hostAcls),
    ...quotaFindings(quotas),
  )
  if (hasTransactions) {
    const lacks = await orUnknown(transactionRightFindings(kafka, layout), signal)
    more.push(TRANSACTIONS_WARNING)
    more.push(
      ...(lacks instanceof Unknown ? [unchecked('the rights for transactions', lacks)] : lacks),
    )
  }
  return { volume, clients, more }
}
