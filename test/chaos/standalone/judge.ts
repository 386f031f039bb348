// Judges transactions, a compacted topic and a query's windows. No I/O, and no code of the product.
import type { ProducerHistory } from '../../drivers/checker.ts'
import type { StoredRecord } from '../../drivers/records.ts'
import { check, type Seen, type Transaction } from '../../drivers/transactions/checker.ts'
import { type Evidence, type Findings, judge, reporter } from '../judge.ts'

/** Transactions write it. */
export const LEDGER = 'ledger'
/** It is compacted. */
export const BALANCES = 'balances'
/** The query's input. Its ids count up from 0, over the partitions in turn, and are its event times. */
export const CLICKS = 'clicks'
export const CLICK_PARTITIONS = 2
/** The query's output: for each window its first id, and as `note` all of them. */
export const WINDOWS = 'windows'
export const WINDOW_SIZE_MS = 25
export const LATENESS_MS = 10

export interface StandaloneEvidence extends Evidence {
  readonly transactions: readonly Transaction[]
  /** What a `read_committed` consumer got of the ledger during the faults. */
  readonly followed: readonly Seen[]
  /** What reached the applications that write and follow the ledger. */
  readonly ledgerErrors: readonly string[]
  /** Where the ledger's Parquet files are, and how many of them the workers say that they hold. */
  readonly ledgerFiles: { readonly folder: string; readonly count: number }
}

type Acknowledgement = ProducerHistory['acknowledged'][number]
type Found = Iterable<readonly [kind: string, found: readonly string[]]>

const placeOf = ({ topic, partition, offset }: StoredRecord | Seen): string =>
  `${topic}-${partition}@${offset}`

/** What cleaning must leave: the last record of each key, unless that is a tombstone. */
export function survivorsOf(acknowledged: readonly Acknowledgement[]): Acknowledgement[] {
  const inOrder = acknowledged.toSorted((left, right) => left.sequence - right.sequence)
  const latest = new Map(inOrder.map((one) => [`${one.partition} ${one.key}`, one]))
  return [...latest.values()].filter(({ value }) => value !== null)
}

/** The values that the query owes for this many clicks. */
export function windowsOf(clickCount: number): string[] {
  const watermarkMs = clickCount - CLICK_PARTITIONS - LATENESS_MS
  return Array.from({ length: Math.floor(watermarkMs / WINDOW_SIZE_MS) }, (_, window) => {
    const ids = Array.from({ length: WINDOW_SIZE_MS }, (_, at) => window * WINDOW_SIZE_MS + at)
    return JSON.stringify({ id: ids[0], note: ids.join(' ') })
  })
}

export function acknowledgedIn(
  { producers }: Pick<Evidence, 'producers'>,
  topic: string,
): Acknowledgement[] {
  return producers.flatMap(({ acknowledged }) => acknowledged).filter((one) => one.topic === topic)
}

export function judgeStandalone(evidence: StandaloneEvidence): Findings {
  const survivors = survivorsOf(acknowledgedIn(evidence, BALANCES))
  const producers = evidence.producers.map(({ name, sent, acknowledged, errors }) => {
    const owed = sent[0]?.topic === BALANCES ? survivors : acknowledged
    return { name, sent, acknowledged: owed, errors }
  })
  const referenced = [...evidence.referenced, ...heldByLedger(evidence)]
  const findings = judge({ ...evidence, producers, referenced })
  const report = reporter(findings)
  report('client error', evidence.ledgerErrors)
  for (const [kind, found] of judgeLedger(evidence)) report(kind, found)

  const kept = new Set(survivors.map(placeOf))
  const due = windowsOf(acknowledgedIn(evidence, CLICKS).length)
  for (const [where, byTopic] of Object.entries({ log: evidence.logs, table: evidence.tables })) {
    const stale = (byTopic[BALANCES] ?? []).map(placeOf).filter((place) => !kept.has(place))
    report(`${where} uncleaned`, stale)
    report(`${where} wrong window`, wrongWindows(due, byTopic[WINDOWS] ?? []))
  }
  return findings
}

/** A file of only aborted records and markers has no row. The log holds it, and no table does. */
function heldByLedger({ objects, ledgerFiles }: StandaloneEvidence): string[] {
  const files = objects.filter((key) => key.startsWith(ledgerFiles.folder))
  return files.length === ledgerFiles.count ? files : []
}

function* judgeLedger({ transactions, followed, logs, tables }: StandaloneEvidence): Found {
  // A record's key and value are both its label.
  const seenIn = (records: readonly StoredRecord[] = []): Seen[] =>
    records.map((one) => ({
      ...one,
      label: `${one.key}` === `${one.value}` ? `${one.key}` : `${one.key}=${one.value}`,
    }))
  const log = seenIn(logs[LEDGER])
  const places = new Map(log.map((one) => [one.label, placeOf(one)]))
  // Where the client was never told how a transaction ended, all readers must agree with the log.
  const decided = transactions.map((one): Transaction => {
    if (one.outcome !== 'unknown') return one
    const isLogged = one.writes.some(({ label }) => places.has(label))
    return { ...one, outcome: isLogged ? 'committed' : 'aborted' }
  })
  const views = { log, table: seenIn(tables[LEDGER]), consumer: followed }
  for (const [where, seen] of Object.entries(views)) {
    for (const [kind, labels] of Object.entries(check(decided, seen)))
      yield [`${where} ${kind}`, labels]
    const moved = seen.filter((one) => placeOf(one) !== (places.get(one.label) ?? placeOf(one)))
    yield [`${where} wrongOffset`, moved.map(({ label }) => label)]
  }
}

function wrongWindows(due: readonly string[], records: readonly StoredRecord[]): string[] {
  return Array.from({ length: Math.max(due.length, records.length) }, (_, at) => {
    const value = records[at]?.value?.toString()
    return value === due[at]
      ? []
      : [`row ${at} is ${value ?? 'missing'}, not ${due[at] ?? 'absent'}`]
  }).flat()
}
