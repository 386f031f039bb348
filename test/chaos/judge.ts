// Judges a whole run by its evidence. No I/O, and no code of the product.
import { check, type ProducerHistory } from '../drivers/checker.ts'
import type { StoredRecord } from '../drivers/records.ts'

const MAX_FINDINGS_PER_KIND = 10
/** What a bucket may hold whatever its topics are. A killed plan leaves probes, which the next reuses. */
const PERMANENT = /^(installation(-wal)?\.json$|journal\/|probes\/put-[0-4]$)/

interface Client {
  readonly name: string
  readonly errors: readonly string[]
}

export interface Reader extends Client {
  readonly received: readonly StoredRecord[]
  readonly receivedAtMs: readonly number[]
}

export interface Holdings {
  /** By topic: what its table holds. */
  readonly tables: Readonly<Record<string, readonly StoredRecord[]>>
  /** Why a table could not be read. */
  readonly unreadable: readonly string[]
  /** Every object that a table's metadata leads to, through any snapshot. */
  readonly referenced: readonly string[]
  readonly objects: readonly string[]
}

/** Taken when the clients have stopped, and every retention has had its time. */
export interface Evidence extends Holdings {
  readonly retention: Readonly<
    Record<string, { readonly logMs?: number; readonly tableMs?: number }>
  >
  readonly producers: readonly (ProducerHistory & Client)[]
  readonly consumers: readonly Reader[]
  /** By topic: what a new consumer finds. */
  readonly logs: Readonly<Record<string, readonly StoredRecord[]>>
}

/** By `WHERE KIND`, such as `table lost`. A clean run gives `{}`. */
export type Findings = Record<string, string[]>

/** Adds to the findings, and keeps the first few of each kind. */
export function reporter(findings: Findings): (kind: string, found: readonly string[]) => void {
  return (kind, found) => {
    if (found.length === 0) return
    findings[kind] = [...(findings[kind] ?? []), ...found].slice(0, MAX_FINDINGS_PER_KIND)
  }
}

export function judge(evidence: Evidence): Findings {
  const findings: Findings = {}
  const report = reporter(findings)
  const reportAll = (where: string, found: ReturnType<typeof check>, who = ''): void => {
    for (const [kind, each] of Object.entries(found)) {
      report(
        `${where} ${kind}`,
        each.map((finding) => who + finding),
      )
    }
  }
  const { producers, consumers, retention } = evidence

  for (const { name, errors } of [...producers, ...consumers]) {
    report(
      'client error',
      errors.map((error) => `${name}: ${error}`),
    )
  }
  for (const consumer of consumers) {
    const owed = producers.map((producer) => owedTo(consumer, producer, retention))
    reportAll('consumer', check(owed, consumer.received), `${consumer.name}: `)
  }
  for (const [topic, { logMs, tableMs }] of Object.entries(retention)) {
    const own = producers.filter(({ sent }) => sent[0]?.topic === topic)
    const places = [
      ['log', evidence.logs, logMs],
      ['table', evidence.tables, tableMs],
    ] as const
    for (const [where, byTopic, retentionMs] of places) {
      const records = byTopic[topic] ?? []
      if (retentionMs === undefined) reportAll(where, check(own, records))
      else
        report(
          `${where} overdue`,
          records.map((one) => `${topic}-${one.partition}@${one.offset}`),
        )
    }
  }
  report('table unreadable', evidence.unreadable)

  const referenced = new Set(evidence.referenced)
  const objects = new Set(evidence.objects)
  report(
    'object leaked',
    evidence.objects.filter((key) => !referenced.has(key) && !PERMANENT.test(key)),
  )
  report(
    'object missing',
    evidence.referenced.filter((key) => !objects.has(key)),
  )
  return findings
}

/** A consumer may miss a record only if retention was free to take it before the consumer went by. */
function owedTo(
  { received, receivedAtMs }: Reader,
  { name, sent, acknowledged }: ProducerHistory,
  retention: Evidence['retention'],
): ProducerHistory {
  const topic = sent[0]?.topic ?? ''
  const logMs = retention[topic]?.logMs
  if (logMs === undefined) return { name, sent, acknowledged }
  const got = new Set(received.map((one) => `${one.topic}-${one.partition}@${one.offset}`))
  const isOwed = ({ partition, offset, timestampMs }: StoredRecord): boolean => {
    if (got.has(`${topic}-${partition}@${offset}`)) return true
    const next = received.findIndex(
      (one) => one.topic === topic && one.partition === partition && one.offset > offset,
    )
    return (receivedAtMs[next] ?? Infinity) < Number(timestampMs) + logMs
  }
  return { name, sent, acknowledged: acknowledged.filter(isOwed) }
}
