// Compares what readers saw with what writers were told. It shares no code with the product.

export interface Content {
  /** Unique. It travels in a header, since a tombstone has no value. */
  readonly id: string
  readonly key: string
  readonly value: string | null
  readonly timestampMs: number
}

export interface Sent extends Content {
  readonly writer: string
  readonly topic: string
  readonly partition: number
  /** As acknowledged. */
  offset?: number
  isCommitted: boolean
}

export interface Seen extends Content {
  readonly offset: number
}

/** What one reader got from one partition, in the order that it came. */
export interface View {
  readonly reader: string
  readonly topic: string
  readonly partition: number
  /**
   * `all` is every committed record, and `latest` at least each key's last one. `latest values`
   * may lack a tombstone, as a reader does that takes longer than `delete.retention.ms`.
   */
  readonly owes: 'all' | 'latest' | 'latest values'
  readonly records: readonly Seen[]
}

export interface Evidence {
  /** In the order of sending. */
  readonly sent: readonly Sent[]
  readonly views: readonly View[]
}

/** By offset. */
export function committedIn(sent: readonly Sent[]): Sent[] {
  return sent
    .filter(({ isCommitted }) => isCommitted)
    .sort((left, right) => (left.offset ?? 0) - (right.offset ?? 0))
}

/** One line for each finding, which begins with its kind. */
export function judge({ sent, views }: Evidence): string[] {
  const findings = views.flatMap((view) => {
    const { reader, topic, partition } = view
    const here = sent.filter((one) => one.topic === topic && one.partition === partition)
    const found = [...judgeSeen(here, view), ...judgeMissing(here, view)]
    return found.map((finding) => `${finding} (${reader} of ${topic}-${partition})`)
  })
  return [...judgeAcknowledgements(sent), ...findings]
}

function* judgeAcknowledgements(sent: readonly Sent[]): Iterable<string> {
  const lastOffsets = new Map<string, number>()
  for (const { id, writer, topic, partition, offset } of sent) {
    if (offset === undefined) continue
    const stream = `${writer} ${topic} ${partition}`
    if (offset <= (lastOffsets.get(stream) ?? -1)) yield `reordered: ${id} was given ${offset}`
    lastOffsets.set(stream, offset)
  }
}

function* judgeSeen(sent: readonly Sent[], { records }: View): Iterable<string> {
  const byId = new Map(sent.map((one) => [one.id, one]))
  const seenIds = new Set<string>()
  let lastOffset = -1
  for (const { id, offset, key, value, timestampMs } of records) {
    const original = byId.get(id)
    const place = `${id} at ${offset}`
    if (original === undefined) yield `unknown: ${place}`
    else if (!original.isCommitted) yield `uncommitted: ${place}`
    else if (seenIds.has(id)) yield `repeated: ${place}`
    else if (offset !== original.offset) yield `moved: ${place}, not at ${original.offset}`
    else if (offset <= lastOffset) yield `reordered: ${place} came after ${lastOffset}`
    else if (key !== original.key || value !== original.value) yield `changed: ${place}`
    else if (timestampMs !== original.timestampMs) yield `changed: the time of ${place}`
    seenIds.add(id)
    lastOffset = offset
  }
}

function* judgeMissing(sent: readonly Sent[], { records, owes }: View): Iterable<string> {
  const committed = committedIn(sent)
  const latest = new Map(committed.map((one) => [one.key, one]))
  const seenIds = new Set(records.map(({ id }) => id))
  for (const { id, offset, key, value } of owes === 'all' ? committed : latest.values()) {
    if (seenIds.has(id)) continue
    if (owes === 'all' || value !== null) yield `lost: ${id} at ${offset}`
    else if (owes === 'latest' && records.some((one) => one.key === key && one.value !== null)) {
      yield `resurrected: ${key}, which ${id} deleted`
    }
  }
}
