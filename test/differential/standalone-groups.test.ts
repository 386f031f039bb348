// Classic groups and their offsets, on a standalone worker and on Kafka.
import type { Allowed } from './compare.ts'
import { compareStandalone } from './standalone.ts'
import { classicGroups } from './steps/classic-groups.ts'

const allowed: Allowed = {
  'Committed leader epochs': ({ path, candidate }) =>
    path.endsWith('.committedLeaderEpoch') && candidate === -1,

  'Commits to a missing group': ({ step, reference, candidate }) =>
    step.name === 'OffsetCommit' &&
    reference === 'GROUP_ID_NOT_FOUND' &&
    candidate === 'UNKNOWN_MEMBER_ID',
}

compareStandalone({
  families: { 'classic groups and offsets': classicGroups },
  differences: { allowed, page: 'groups.md', heading: 'Differences from Kafka' },
  settings: { 'group.initial.rebalance.delay.ms': 0 },
})
