// The last hour of every topic's figures, in this worker's memory. No I/O.
import type { History } from '../views.ts'

const KEPT_MS = 3_600_000
/** Frames are at least this far apart, and once they are `RECENT_MS` old, `COARSE_STEP_MS`. */
const FINE_STEP_MS = 4000
const RECENT_MS = 300_000
const COARSE_STEP_MS = 30_000
/** Workers store their bytes every few seconds, so a rate over less than this would jump about. */
const RATE_WINDOW_MS = 10_000

const FIGURES = [
  'records',
  'recordsAtMs',
  'producedBytes',
  'fetchedBytes',
  'lagRecords',
  'lagSeconds',
  'freshnessMs',
] as const

/** Records and bytes are running totals, so a frame can be dropped without bending the rates. */
export type Reading = Readonly<Record<(typeof FIGURES)[number], number | null>>
/** By the second. */
export type Rates = Pick<Reading, 'records' | 'producedBytes' | 'fetchedBytes'>

interface Frame {
  readonly atMs: number
  /** Each topic's place in `values`. Frames share it for as long as the topics stay the same. */
  readonly slots: ReadonlyMap<string, number>
  /** NaN stands for null. */
  readonly values: Float64Array
}

function readingIn(frame: Frame | undefined, topic: string): Reading | undefined {
  const slot = frame?.slots.get(topic)
  if (frame === undefined || slot === undefined) return undefined
  const entries = FIGURES.map((figure, index) => {
    const value = frame.values[slot * FIGURES.length + index]
    return [figure, Number.isNaN(value) ? null : value]
  })
  return Object.fromEntries(entries)
}

function difference(after: number | null, before: number | null | undefined): number | null {
  return after === null || before === null || before === undefined ? null : after - before
}

/** A total that has fallen, as that of a topic made anew, gives no rate. */
function perSecond(amount: number | null, ms: number | null): number | null {
  return amount === null || amount < 0 || ms === null || ms <= 0 ? null : (amount * 1000) / ms
}

/** At most 200 frames of 56 bytes a topic. */
export class Ring {
  #frames: Frame[] = []

  add(atMs: number, readings: ReadonlyMap<string, Reading>): void {
    const last = this.#frames.at(-1)
    // A clock that was set back must not stop the history until it has caught up.
    if (last && Math.abs(atMs - last.atMs) < FINE_STEP_MS) return
    const names = [...readings.keys()]
    const isSame =
      last?.slots.size === names.length &&
      names.every((name, slot) => last.slots.get(name) === slot)
    const slots = isSame ? last.slots : new Map(names.map((name, slot) => [name, slot]))
    const values = Float64Array.from(
      [...readings.values()].flatMap((reading) =>
        FIGURES.map((figure) => reading[figure] ?? Number.NaN),
      ),
    )
    this.#frames = [...this.#thinned(atMs), { atMs, slots, values }]
  }

  /** Over the last ten seconds or more, unless the history is shorter. */
  rates(topic: string, atMs: number, now: Reading): Rates {
    const frame =
      this.#frames.findLast((each) => atMs - each.atMs >= RATE_WINDOW_MS) ?? this.#frames[0]
    const before = readingIn(frame, topic)
    const ms = difference(atMs, frame?.atMs)
    return {
      records: perSecond(
        difference(now.records, before?.records),
        difference(now.recordsAtMs, before?.recordsAtMs),
      ),
      producedBytes: perSecond(difference(now.producedBytes, before?.producedBytes), ms),
      fetchedBytes: perSecond(difference(now.fetchedBytes, before?.fetchedBytes), ms),
    }
  }

  history(topic: string): History {
    const points = this.#frames.flatMap((frame) => {
      const reading = readingIn(frame, topic)
      return reading
        ? [{ atMs: frame.atMs, reading, rates: this.rates(topic, frame.atMs, reading) }]
        : []
    })
    return {
      at_ms: points.map(({ atMs }) => atMs),
      records_per_second: points.map(({ rates }) => rates.records),
      produced_bytes_per_second: points.map(({ rates }) => rates.producedBytes),
      fetched_bytes_per_second: points.map(({ rates }) => rates.fetchedBytes),
      lag_records: points.map(({ reading }) => reading.lagRecords),
      lag_seconds: points.map(({ reading }) => reading.lagSeconds),
      freshness_ms: points.map(({ reading }) => reading.freshnessMs),
    }
  }

  #thinned(nowMs: number): Frame[] {
    const kept: Frame[] = []
    for (const frame of this.#frames) {
      const ageMs = nowMs - frame.atMs
      if (ageMs < 0 || ageMs > KEPT_MS + COARSE_STEP_MS) continue
      const gapMs = frame.atMs - (kept.at(-1)?.atMs ?? Number.NEGATIVE_INFINITY)
      if (ageMs <= RECENT_MS || gapMs >= COARSE_STEP_MS) kept.push(frame)
    }
    return kept
  }
}
