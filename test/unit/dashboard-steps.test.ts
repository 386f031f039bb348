// Which actions a topic's page offers, and how it reads their outcomes.
import { expect, test } from 'vitest'
import type { Status } from '../../plugins/monitor/page/topic/answers.ts'
import {
  actionsFor,
  migrationProgress,
  rollbackProgress,
  verifyProgress,
} from '../../plugins/monitor/page/topic/steps.ts'

const ADMIN = { role: 'admin', has_kafka: true, version: '' } as const

function statusIn(
  phase: Status['phase'],
  state: NonNullable<Status['way_back']>['state'] = 'none',
): Status {
  const way_back = { state, reason: null, records_to_replay: null, pause_ms: null }
  return {
    name: 'orders',
    phase,
    partitions: 1,
    table: null,
    alarms: [],
    rollback_until: null,
    way_back,
  }
}

test.each([
  ['classic', 'none', ['migrate']],
  ['mirroring', 'none', ['migrate', 'verify']],
  ['cutover', 'none', ['verify']],
  ['diskless', 'open', ['verify', 'rollback', 'finalize']],
  ['diskless', 'lost', ['verify', 'finalize']],
  ['diskless', 'finalizing', ['verify']],
  ['rollback', 'open', ['verify']],
] as const)(
  'in %s, with the way back %s, only an admin is offered %j',
  (phase, wayBack, actions) => {
    const status = statusIn(phase, wayBack)
    expect(actionsFor(status, ADMIN)).toEqual(actions)
    expect(actionsFor(status, { ...ADMIN, role: 'read-only' })).toEqual([])
  },
)

test('a migration or a rollback that gave up has failed', () => {
  const migration = { target: 'diskless', error: 'The cutover gave up.', pause_ms: null }
  expect(migrationProgress({ ...statusIn('mirroring'), migration })).toEqual({
    state: 'failed',
    message: 'orders: The cutover gave up.',
  })
  expect(rollbackProgress(statusIn('diskless', 'lost')).state).toBe('failed')
})

test('a verification names its differences, up to a bound', () => {
  const difference = { offset: 7, message: 'the table lacks it' }
  const comparisons = Array.from({ length: 1000 }, (_, partition) => ({
    partition,
    sides: ['log', 'table'],
    difference,
  }))
  const report = { name: 'orders', differs: true, problems: [], notes: [], comparisons }
  const { state, details = [] } = verifyProgress({ state: 'done', report })
  expect(state).toBe('failed')
  expect(details[0]).toBe('Partition 0, offset 7: the table lacks it.')
  expect(details.slice(20)).toEqual(['"icebridge verify" lists 980 more.'])
})
