// Puts the handlers of all parts behind the seam through which the gateway reaches a cluster.
import { clusterIdOf } from '../../../runtime/cluster/cluster-id.ts'
import { duration, type ValuesOf } from '../../../runtime/settings.ts'
import { IcebridgeError } from '../../../schemas/errors.ts'
import { GATEWAY_SETTINGS, type Upstream } from '../../gateway/service.ts'
import type { Topic } from '../../topics/service.ts'
import { absentTopics } from './absent.ts'
import { Brokers } from './brokers.ts'
import { LocalChannel } from './channel.ts'
import { describeCluster, findCoordinator } from './cluster.ts'
import { dispatcher } from './dispatch.ts'
import type { Gatekeeper, Handler } from './handler.ts'
import { type AutoCreate, metadata } from './metadata.ts'
import type { Needs } from './needs.ts'
import { idsOf } from './roll.ts'
import { describeTopicPartitions } from './topic-pages.ts'
import { liveTopics, partitionsOf, type View } from './view.ts'

export const BROKER_SETTINGS = {
  'gateway.port': GATEWAY_SETTINGS['gateway.port'],
  'broker.id.retention.ms': duration(
    'Without Kafka: how long the others go on serving the broker id of a worker that has left.',
    86_400_000,
  ),
}

export interface Parts {
  readonly handlers: readonly Handler[]
  readonly security: Gatekeeper
  readonly autoCreate: AutoCreate
  readonly createTopic: Upstream['createTopic']
  readonly listGroups: (view: View) => Handler
  readonly listTransactions: (view: View) => Handler
}

export async function openBroker(
  needs: Needs,
  config: ValuesOf<typeof BROKER_SETTINGS>,
  { handlers, security, autoCreate, createTopic, listGroups, listTransactions }: Parts,
): Promise<Upstream> {
  const { topics, installation, scope } = needs
  const brokers = new Brokers(needs, config['broker.id.retention.ms'], config['gateway.port'])
  await brokers.start()
  const clusterId = await clusterIdOf(installation)
  if (clusterId === undefined) throw new Error('The host has recorded no cluster id.')
  const view: View = { clusterId, topics, roll: () => brokers.roll }
  const own = [
    metadata(view, autoCreate),
    describeTopicPartitions(view),
    describeCluster(view),
    findCoordinator(view),
    listGroups(view),
    listTransactions(view),
    ...absentTopics(topics),
  ]
  const dispatch = dispatcher([...own, ...handlers], security, scope.log)

  function named(name: string): Topic {
    const topic = topics.byName(name)
    if (topic) return topic
    throw new IcebridgeError('missing', `There is no topic named ${name}.`)
  }

  return {
    keepsLogs: true,
    needsLogin: security.needsLogin,
    open: async (brokerId, host = '') => new LocalChannel(dispatch, brokerId, host),
    async brokerIds() {
      await brokers.refresh()
      return idsOf(brokers.roll)
    },
    async describeTopics(names) {
      await topics.refresh()
      const found = names?.flatMap((name) => topics.byName(name) ?? []) ?? liveTopics(topics)
      return found.map((topic) => {
        const partitions = partitionsOf(brokers.roll, topic).map(({ leaderId, leaderEpoch }) => ({
          leader: leaderId,
          leaderEpoch,
        }))
        return { id: topic.id, name: topic.name, internal: false, partitions }
      })
    },
    describeConfigs: async (name) => named(name),
    alterConfigs: async (name, changes) => void (await topics.configure(named(name).id, changes)),
    createTopic,
    deleteTopic: (topicId) => topics.delete(topicId),
  }
}
