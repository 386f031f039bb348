// Proves that the judge finds faults: one planted in a real run, and each kind in made-up evidence.
import { expect, test } from 'vitest'
import { type Evidence, judge, type Seen, type Sent, type View } from './judge.ts'
import { simulate } from './run.ts'
import { judgeWindows, type Window } from './windows.ts'

const PLACE = { topic: 'topic', partition: 0 }

function record(offset: number, key: string, value: string | null, isCommitted = true) {
  const content = { id: `id-${offset}`, key, value, timestampMs: 1 }
  return { ...PLACE, ...content, writer: 'writer', offset, isCommitted } satisfies Sent
}

const old = record(0, 'kept', 'old')
const latest = record(1, 'kept', 'latest')
const deleted = record(2, 'gone', 'deleted')
const tombstone = record(3, 'gone', null)
const aborted = record(4, 'kept', 'aborted', false)
const sent = [old, latest, deleted, tombstone, aborted]

const kindOf = (finding: string): string => finding.replace(/:.*/, '')

function kindsIn(evidence: Evidence): string[] {
  return [...new Set(judge(evidence).map(kindOf))]
}

test('a database that forgets which transactions were aborted is found out', async () => {
  expect(kindsIn(await simulate(1, /insert into "log_aborted"/))).toContain('uncommitted')
})

test.each<[string[], View['owes'], Seen[]]>([
  [[], 'all', [old, latest, deleted, tombstone]],
  [[], 'latest', [latest]],
  [[], 'latest values', [latest, deleted]],
  [['lost'], 'all', [latest, deleted, tombstone]],
  [['lost'], 'latest', [old]],
  [['resurrected'], 'latest', [latest, deleted]],
  [['uncommitted'], 'latest', [latest, aborted]],
  [['repeated'], 'latest', [latest, { ...latest, offset: 9 }]],
  [['moved'], 'latest', [{ ...latest, offset: 9 }]],
  [['reordered'], 'latest', [latest, old]],
  [['changed'], 'latest', [{ ...latest, value: 'other' }]],
  [['changed'], 'latest', [{ ...latest, timestampMs: 2 }]],
  [['unknown'], 'latest', [latest, record(9, 'new', 'stray')]],
])('finds %j in a view that owes %s (%#)', (kinds, owes, records) => {
  expect(kindsIn({ sent, views: [{ ...PLACE, reader: 'log', owes, records }] })).toEqual(kinds)
})

test('finds offsets that were given out of the order of sending', () => {
  expect(kindsIn({ sent: [latest, old], views: [] })).toEqual(['reordered'])
})

const timed = [0, 1, 1000, 2].map((timestampMs, offset) => ({
  ...record(offset, 'key', 'value'),
  timestampMs,
}))
const at = (start_ms: number, ...offsets: number[]): Window => ({
  start_ms,
  ids: offsets.map((offset) => `id-${offset}`),
})

test.each<[string[], Window[], number]>([
  [[], [at(0, 0, 1, 3), at(1000, 2)], 0],
  [[], [at(0, 0, 1), at(1000, 2)], 1],
  [['miscounted'], [at(0, 0, 1), at(1000, 2)], 0],
  [['lost'], [at(0, 0, 3), at(1000, 2)], 1],
  [['surplus'], [at(0, 0, 1, 1, 3), at(1000, 2)], 0],
  [['repeated'], [at(0, 0, 1), at(1000, 2), at(0, 3)], 0],
  [['moved'], [at(0, 0, 1), at(1000, 2, 3)], 0],
])('finds %j in windows (%#)', (kinds, windows, lateCount) => {
  expect(judgeWindows(timed, windows, lateCount).map(kindOf)).toEqual(kinds)
})
