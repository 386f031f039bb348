// Proves that the judge of a standalone run can fail: each kind of fault is planted in made-up evidence.
import { describe, expect, test } from 'vitest'
import { ORIGIN_HEADER, type StoredRecord } from '../../drivers/records.ts'
import type { Transaction } from '../../drivers/transactions/checker.ts'
import {
  BALANCES,
  CLICKS,
  judgeStandalone,
  LEDGER,
  type StandaloneEvidence,
  WINDOWS,
  windowsOf,
} from './judge.ts'

function stored(topic: string, offset: number, key: string, value: string | null) {
  return {
    topic,
    partition: 0,
    sequence: offset,
    offset: BigInt(offset),
    timestampMs: 1n,
    key: Buffer.from(key),
    value: value === null ? null : Buffer.from(value),
    headers: [{ key: ORIGIN_HEADER, value: Buffer.from(`${topic}:${offset}`) }],
  }
}

function transaction(outcome: Transaction['outcome'], ...labels: string[]): Transaction {
  const writes = labels.map((label) => ({ topic: LEDGER, partition: 0, label }))
  return { producer: 'writer', writes, outcome }
}

const seen = (record: StoredRecord) => ({ ...record, label: `${record.key}` })

const [paid, aborted, debit, credit, undone] = ['paid', 'aborted', 'debit', 'credit', 'undone'].map(
  (label, offset) => stored(LEDGER, offset, label, label),
)
const old = stored(BALANCES, 0, 'kept', 'old')
const latest = stored(BALANCES, 1, 'kept', 'latest')
const deleted = stored(BALANCES, 2, 'gone', 'deleted')
const tombstone = stored(BALANCES, 3, 'gone', null)
const updates = [old, latest, deleted, tombstone]
const clicks = Array.from({ length: 70 }, (_, id) => stored(CLICKS, id, 'key', `${id}`))
const [first, second, early] = windowsOf(100).map((value, at) => stored(WINDOWS, at, 'key', value))
const withoutOne = { ...second, value: Buffer.from(`${second.value}`.replace(' 30 ', ' ')) }

const held = {
  [LEDGER]: [paid, debit, credit],
  [BALANCES]: [latest],
  [CLICKS]: clicks,
  [WINDOWS]: [first, second],
}
const clean: StandaloneEvidence = {
  retention: { [CLICKS]: {}, [BALANCES]: {} },
  producers: [
    { name: CLICKS, sent: clicks, acknowledged: clicks, errors: [] },
    { name: BALANCES, sent: updates, acknowledged: updates, errors: [] },
  ],
  consumers: [{ name: 'member', received: [...clicks, old, latest], receivedAtMs: [], errors: [] }],
  transactions: [
    transaction('committed', 'paid'),
    transaction('aborted', 'aborted'),
    transaction('unknown', 'debit', 'credit'),
    transaction('unknown', 'undone'),
  ],
  followed: held[LEDGER].map(seen),
  ledgerErrors: [],
  ledgerFiles: { folder: 'ledger/', count: 1 },
  logs: held,
  tables: held,
  unreadable: [],
  referenced: [],
  objects: ['ledger/without-rows'],
}

const kindsWith = (changes: Partial<StandaloneEvidence>): string[] =>
  Object.keys(judgeStandalone({ ...clean, ...changes }))

test('finds nothing in clean evidence', () => {
  expect(kindsWith({})).toEqual([])
})

describe.each(['log', 'table'])('in the %s', (where) => {
  test.each<[string, string, string, StoredRecord[]]>([
    ['a commit that is gone', 'lost', LEDGER, [debit, credit]],
    ['half a transaction', 'lost', LEDGER, [paid, debit]],
    ['an aborted record', 'aborted', LEDGER, [paid, aborted, debit, credit]],
    ['a commit twice', 'duplicated', LEDGER, [paid, debit, credit, credit]],
    ['a key without its value', 'lost', BALANCES, []],
    ['an old value', 'uncleaned', BALANCES, [old, latest]],
    ['a deleted key', 'uncleaned', BALANCES, [latest, deleted]],
    ['a tombstone that stays', 'uncleaned', BALANCES, [latest, tombstone]],
    ['a window that is missing', 'wrong window', WINDOWS, [first]],
    ['a window twice', 'wrong window', WINDOWS, [first, second, second]],
    ['a window before its time', 'wrong window', WINDOWS, [first, second, early]],
    ['a window that lacks a row', 'wrong window', WINDOWS, [first, withoutOne]],
  ])('finds %s', (_fault, kind, topic, records) => {
    expect(kindsWith({ [`${where}s`]: { ...held, [topic]: records } })).toEqual([
      `${where} ${kind}`,
    ])
  })
})

test.each<[string, StoredRecord[]]>([
  ['aborted', [paid, debit, credit, undone]],
  ['lost', [paid]],
  ['wrongOffset', [paid, debit, { ...credit, offset: 9n }]],
])('finds a table and a consumer that disagree with the log: %s', (kind, records) => {
  const changes = { tables: { ...held, [LEDGER]: records }, followed: records.map(seen) }
  expect(kindsWith(changes)).toEqual([`table ${kind}`, `consumer ${kind}`])
})

test("finds a client's error, a query's state that outlives it, and a file that no log holds", () => {
  expect(kindsWith({ ledgerErrors: ['It broke.'] })).toEqual(['client error'])
  expect(kindsWith({ objects: ['sql/query/state'] })).toEqual(['object leaked'])
  expect(kindsWith({ objects: [...clean.objects, 'ledger/stray'] })).toEqual(['object leaked'])
})
