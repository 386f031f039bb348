// The Migration connector: a task for each of its topics asks for the migration, and watches it.
import { type ConnectorContext, connector } from '../../runtime/plugin.ts'
import { TopicTracking } from '../../runtime/services.ts'
import { pause } from '../../runtime/waiting.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { MIRROR_STOPPED } from '../mirror/service.ts'
import { CHANNEL, Migrations } from './needs.ts'
import { matching } from './patterns.ts'
import { tidied } from './plan/given-settings.ts'
import { requestMigration } from './request.ts'
import { hasLimits } from './runs/limits.ts'
import { targetFor } from './runs/look.ts'
import { isUnderWay } from './runs/run.ts'
import { checkDeclaration, DECLARATION, type Declaration, topicSettingsOf } from './selection.ts'

type Context = ConnectorContext<Declaration, { migrations: Migrations; tracking: TopicTracking }>

interface Task {
  readonly topic: string
  /** Known for a match, so that a topic that is created anew gets a new task. */
  readonly topicId?: string
}

export const declaredMigration = connector({
  name: 'Migration',
  type: 'sink',
  config: DECLARATION,
  needs: { migrations: Migrations, tracking: TopicTracking },
  check: checkDeclaration,
  plan,
  run,
})

async function* plan({ config, services, signal }: Context): AsyncIterable<Task[]> {
  const { classic, shellCheckMs } = services.migrations
  const pattern = config['topics.regex']
  if (pattern === undefined) {
    yield [...new Set(config.topics)].map((topic) => ({ topic }))
    return
  }
  for (let planned: string | undefined; !signal.aborted; await pause(shellCheckMs, signal)) {
    const tasks = matching(pattern, await classic.describeTopics())
      .map(({ name, id }) => ({ topic: name, topicId: id }))
      .sort((a, b) => (a.topic < b.topic ? -1 : 1))
    if (JSON.stringify(tasks) !== planned) yield tasks
    planned = JSON.stringify(tasks)
  }
}

async function run(context: Context, { topic: name }: Task): Promise<void> {
  const { config, services, signal } = context
  const { migrations, tracking } = services
  await migrations.topics.refresh()
  await refuseIfRolledBack(context, name)
  if (config.target === 'diskless') context.defer(() => holdBackUnlessRunning(context, name))
  if (await needsTurn(context, name)) {
    await waitForTurn(context, name)
    if (signal.aborted) return
    await migrations.topics.refresh()
  }
  const to = targetFor(migrations.topics, name, config.target)
  await requestMigration(migrations, name, { to, settings: topicSettingsOf(config) })
  if (!hasLimits(config)) await migrations.runs.withdraw({ name })
  await tracking.track(context.connector, [name])

  while (!signal.aborted) {
    const topic = migrations.topics.byName(name)
    if (topic === undefined) throw new IcebridgeError('unavailable', `${name} was deleted.`)
    if (topic.phase === 'diskless') return
    const reason = await obstacleOf(context, topic.id)
    if (reason) throw new IcebridgeError('conflict', `${name}: ${reason}`)
    await pause(migrations.shellCheckMs, signal)
  }
}

/** Otherwise a worker's restart would undo an operator's rollback. */
async function refuseIfRolledBack({ config, services }: Context, name: string): Promise<void> {
  const { topics, journal } = services.migrations
  const topic = topics.byName(name)
  if (topic === undefined || topic.phase === 'diskless' || config.target !== 'diskless') return
  const { rollback, target } = await journal.read(topic.id)
  if (topic.phase !== 'rollback' && (!rollback || target === 'diskless')) return
  const message = `${name} was rolled back, so only "icebridge migrate" moves it again.`
  throw new IcebridgeError('conflict', message)
}

const runIdOf = (connector: string): string => `connector:${connector}`

/** Once the limits are taken out of the config, a topic that is under way has to lose its share. */
async function needsTurn({ config, connector, services }: Context, name: string): Promise<boolean> {
  const { topics, runs } = services.migrations
  if (targetFor(topics, name, 'mirroring') !== 'mirroring') return false
  if (hasLimits(config)) return true
  const member = await runs.member(name)
  return member?.runId === runIdOf(connector) && isUnderWay(member)
}

/** The run only starts the mirror. A cutover is for the task to ask for, and to call off. */
async function waitForTurn(
  { config, connector, services, signal }: Context,
  name: string,
): Promise<void> {
  const { runs, shellCheckMs } = services.migrations
  const { concurrency, bandwidth } = config
  const settings = tidied(topicSettingsOf(config))
  const id = runIdOf(connector)
  await runs.enqueue({ id, connector, to: 'mirroring', settings, concurrency, bandwidth }, [name])
  for (; !signal.aborted; await pause(shellCheckMs, signal)) {
    const member = await runs.member(name)
    if (member === undefined) {
      const message = `${name} was taken out of the queue. Restart this task to go on.`
      throw new IcebridgeError('conflict', message)
    }
    if (member.error !== null) throw new IcebridgeError('conflict', member.error)
    if (member.state !== 'queued' && member.state !== 'starting') return
  }
}

async function obstacleOf(
  { config, services }: Context,
  topicId: string,
): Promise<string | undefined> {
  const { journal, topics } = services.migrations
  const { target, error } = await journal.read(topicId)
  if (config.target === 'diskless' && target !== 'diskless') {
    return 'A command or another connector has kept it in mirroring. Restart this task to go on.'
  }
  const alarms = await topics.alarms(topicId)
  return error ?? alarms.find(({ name }) => name === MIRROR_STOPPED)?.message
}

/** Whoever pauses, stops or deletes the connector expects no cutover to begin after that. */
async function holdBackUnlessRunning(context: Context, name: string): Promise<void> {
  const { connectors, topics, database, cluster, journal } = context.services.migrations
  const topic = topics.byName(name)
  if (topic === undefined || topic.phase === 'diskless') return
  if ((await connectors.desiredState(context.connector)) === 'running') return
  await database.transaction(async (transaction) => {
    await cluster.fence(transaction, context.lease)
    await journal.note(transaction, topic.id, { target: 'mirroring' })
  })
  database.notify(CHANNEL)
}
