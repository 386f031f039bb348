// Judges what a read_committed reader saw against what producers did. It shares no code with the product.

export interface Place {
  readonly topic: string
  readonly partition: number
}

export interface Write extends Place {
  /** The record's key and value. No two records have the same. */
  readonly label: string
}

export interface Seen extends Write {
  readonly offset: bigint
}

export interface Transaction {
  readonly producer: string
  /** In the order of sending. */
  readonly writes: readonly Write[]
  /** `unknown`: the client asked for a commit and was not told that it took place. */
  readonly outcome: 'committed' | 'aborted' | 'unknown'
}

type Finding = 'lost' | 'aborted' | 'torn' | 'duplicated' | 'reordered' | 'misplaced' | 'foreign'

/** The labels of the records at fault. A correct reader has no findings. */
export type Findings = Partial<Record<Finding, string[]>>

export const nameOf = ({ topic, partition }: Place): string => `${topic}-${partition}`

/** Takes each producer's transactions in their order, and records in the order of their arrival. */
export function check(transactions: readonly Transaction[], seen: readonly Seen[]): Findings {
  const findings: Findings = {}
  for (const [finding, { label }] of [
    ...checkOutcomes(transactions, seen),
    ...checkRecords(transactions, seen),
  ]) {
    findings[finding] ??= []
    findings[finding].push(label)
  }
  return findings
}

function* checkOutcomes(
  transactions: readonly Transaction[],
  seen: readonly Seen[],
): Generator<[Finding, Write]> {
  const labels = new Set(seen.map(({ label }) => label))
  for (const { writes, outcome } of transactions) {
    const isPartlySeen = writes.some(({ label }) => labels.has(label))
    for (const write of writes) {
      const isSeen = labels.has(write.label)
      if (outcome === 'committed' && !isSeen) yield ['lost', write]
      if (outcome === 'aborted' && isSeen) yield ['aborted', write]
      if (outcome === 'unknown' && isPartlySeen && !isSeen) yield ['torn', write]
    }
  }
}

function* checkRecords(
  transactions: readonly Transaction[],
  seen: readonly Seen[],
): Generator<[Finding, Write]> {
  const sent = new Map(
    transactions
      .flatMap(({ producer, writes }) => writes.map((write) => ({ ...write, producer })))
      .map((write, rank) => [write.label, { ...write, rank }]),
  )
  const labels = new Set<string>()
  const lastOffsets = new Map<string, bigint>()
  const lastRanks = new Map<string, number>()
  for (const record of seen) {
    const write = sent.get(record.label)
    if (write === undefined || labels.has(record.label)) {
      yield [write ? 'duplicated' : 'foreign', record]
      continue
    }
    labels.add(record.label)
    const partition = nameOf(record)
    if (partition !== nameOf(write)) yield ['misplaced', record]

    const stream = `${write.producer} ${partition}`
    const isInOrder =
      record.offset > (lastOffsets.get(partition) ?? -1n) &&
      write.rank > (lastRanks.get(stream) ?? -1)
    if (!isInOrder) yield ['reordered', record]
    lastOffsets.set(partition, record.offset)
    lastRanks.set(stream, write.rank)
  }
}
