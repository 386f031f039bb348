// Wires the topics' store, this worker's copy of it, and the status routes.
import { provider } from '../../runtime/plugin.ts'
import { Cluster, Database, Http } from '../../runtime/services.ts'
import { Bell, repeat } from '../../runtime/waiting.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { Acknowledgements } from './acknowledgements.ts'
import { Alarms, dropAlarms } from './alarms.ts'
import { configured, deleted, grown, inherited, rerouted } from './changes.ts'
import { TopicsCopy } from './copy.ts'
import { Declarations } from './declarations.ts'
import { type Drop, isCancelled, type Topic, Topics } from './service.ts'
import { Status } from './status.ts'
import { migrations, TopicStore } from './store.ts'

const CHANNEL = 'topics'
const POLL_MS = 1000

export default provider({
  name: 'topics',
  config: {},
  needs: { database: Database, cluster: Cluster, http: Http },
  provides: { topics: Topics },
  async start(context) {
    const { database, cluster, http } = context.services
    await database.migrate('topics', migrations)
    const store = new TopicStore(database)
    const copy = new TopicsCopy(store, cluster)
    await copy.refresh()
    const changed = new Bell()
    context.defer(database.listen(CHANNEL, () => changed.ring()))
    repeat(context, 'reading topics', POLL_MS, () => copy.refresh(), changed)

    const acknowledgements = new Acknowledgements(context, database, cluster, copy)
    const alarms = new Alarms(database)
    const declarations = new Declarations()
    const drops: Drop[] = [dropAlarms]
    const status = new Status(copy, alarms)

    http.get('/topics', () => status.all())
    http.get<{ Params: { name: string } }>('/topics/:name', async ({ params }) => {
      const found = await status.one(params.name)
      if (found) return found
      throw new IcebridgeError('missing', `There is no topic named ${params.name}.`)
    })

    async function announced(change: Promise<Topic>): Promise<Topic> {
      const topic = await change
      database.notify(CHANNEL)
      await copy.refresh()
      return topic
    }

    const topics: Topics = {
      byName: (name) => copy.byName(name),
      byId: (id) => copy.byId(id),
      all: () => copy.all(),
      cancelledByName: (name) => copy.cancelledByName(name),
      isCurrent: () => copy.isCurrent(),
      refresh: () => copy.refresh(),
      onChange: (listener) => copy.onChange(listener),
      create: (topic, within) => announced(store.insert(topic, within)),
      reroute: ({ id, epoch }, route, within) =>
        announced(store.update(id, (topic) => rerouted(topic, epoch, route), within)),
      configure: (id, changes, defaults) =>
        announced(store.update(id, (topic) => configured(topic, changes, defaults))),
      grow: (id, partitions, within) =>
        announced(store.update(id, (topic) => grown(topic, partitions), within)),
      amend: ({ id, epoch }, changes, within) =>
        announced(
          store.update(id, (topic) => ({ ...rerouted(topic, epoch, topic), ...changes }), within),
        ),
      async delete(id) {
        const deleting = store.update(id, deleted, async (transaction) => {
          for (const drop of drops) await drop(transaction, id)
        })
        await announced(deleting)
      },
      whenDeleting: (drop) => void drops.push(drop),
      annexes: [],
      async restore(topic, values) {
        const saved = topics.annexes.filter(({ name }) => values[name] !== undefined)
        const storing = store.put(topic, async (transaction) => {
          for (const annex of saved) await annex.restore(transaction, topic.id, values[annex.name])
        })
        await announced(storing)
      },
      beforeAcknowledging: (drain) => acknowledgements.addDrain(drain),
      acknowledged: (topic, signal) => acknowledgements.awaitAll(topic, signal),
      epochsIn: (transaction, ids) => store.epochsIn(transaction, ids),
      declare: (settings, check) => declarations.declare(settings, check),
      declared: () => declarations.settings,
      async check(name, settings, id) {
        const live = copy.byName(name)
        if (live?.phase === 'classic') {
          const message = `The mirror of ${name} is being cancelled. Try again when that has ended.`
          throw new IcebridgeError('conflict', message)
        }
        const earlier = id === undefined ? undefined : copy.byId(id)
        if (!earlier || !isCancelled(earlier)) return declarations.check(settings, name, live)
        return declarations.check({ ...inherited(earlier), ...settings }, name, earlier)
      },
      alarm: (topicId, name, message) => alarms.set(topicId, name, message),
      alarms: (topicId) => alarms.of(topicId),
      examine: (examiner) => void status.examiners.push(examiner),
      report: (reporter) => void status.reporters.push(reporter),
      statuses: (patience) => status.ours(patience),
      classicStatuses: () => status.classic(),
      listClassicWith(list) {
        status.listClassic = list
      },
    }
    return { topics }
  },
})
