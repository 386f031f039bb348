// A standalone worker runs groups under the consumer protocol (KIP-848) as Kafka does.
import { argsOf } from './difference.ts'
import { compareStandalone } from './standalone.ts'
import { heartbeats, strangerToNoGroup } from './steps/consumer-protocol.ts'
import { changingProtocols, changingTopics, mixingProtocols } from './steps/consumer-shares.ts'

compareStandalone({
  families: {
    heartbeats,
    'a heartbeat for no group': strangerToNoGroup,
    'topics that come, grow and go': changingTopics,
    'a change of protocol': changingProtocols,
    'a mix of protocols': mixingProtocols,
  },
  differences: {
    page: 'groups.md',
    heading: 'Differences in heartbeats',
    allowed: {
      'A member of no group': (one) =>
        Number(argsOf(one).memberEpoch) > 0 &&
        one.reference === 'GROUP_ID_NOT_FOUND' &&
        one.candidate === 'UNKNOWN_MEMBER_ID',
      'A classic member': (one) =>
        argsOf(one).isMixed === true && one.candidate === 'INCONSISTENT_GROUP_PROTOCOL',
    },
  },
  settings: { 'group.consumer.heartbeat.interval.ms': 500, 'group.initial.rebalance.delay.ms': 0 },
  kafkaSettings: { 'group.consumer.migration.policy': 'disabled' },
})
