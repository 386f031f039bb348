// One partition's producers and their transactions, while batches and markers are added. No I/O.
import type { BatchHeader } from '../../schemas/kafka/batch.ts'
import type { Verdict } from '../../schemas/kafka/marker.ts'
import { NO_TRANSACTIONS, type ProducerState, remember } from './producer-state.ts'
import { larger } from './rows.ts'
import type { AbortedTransaction, PartitionKey } from './service.ts'
import type { TransactionsRow } from './tables.ts'

const UNUSED: TransactionsRow = {
  first_open: null,
  last_abort: null,
  marker_cursor: 0n,
  longest_transaction: 0n,
}

export class ProducerLedger {
  readonly key: PartitionKey
  /** The unexpired state of the producers to be added and, before a marker, of all that are open. */
  readonly producers = new Map<bigint, ProducerState>()
  readonly changed = new Map<bigint, ProducerState>()
  readonly aborted: AbortedTransaction[] = []
  markerCursor: bigint
  readonly #before: TransactionsRow
  #firstOpen: bigint | undefined
  #hasClosed = false
  #longest: bigint

  constructor(key: PartitionKey, before = UNUSED) {
    this.key = key
    this.#before = before
    this.#firstOpen = before.first_open ?? undefined
    this.#longest = before.longest_transaction
    this.markerCursor = before.marker_cursor
  }

  /** A batch of records, which opens a transaction if it is the first of one. */
  add(header: BatchHeader, baseOffset: bigint, isV2 = false): void {
    if (header.producerId < 0n) return
    let state = remember(this.producers.get(header.producerId), header, baseOffset)
    if (state.transactions !== undefined && !header.isTransactional) {
      // The producer's last time is now this batch's.
      state = { ...state, transactions: { ...state.transactions, markerTimestamp: -1n } }
    }
    if (!header.isTransactional || state.transactions?.openedAt !== undefined) {
      this.set(header.producerId, state)
      return
    }
    const transactions = { ...(state.transactions ?? NO_TRANSACTIONS), openedAt: baseOffset, isV2 }
    this.set(header.producerId, { ...state, transactions })
    this.#firstOpen ??= baseOffset
  }

  /** A marker, which ends the producer's open transaction if there is one. */
  conclude(header: BatchHeader, offset: bigint, verdict: Verdict): void {
    const { producerId } = header
    if (producerId < 0n) return
    this.close(producerId, offset, verdict.isCommit)
    // Even a marker that ends nothing leaves a gap, and this is the sign that there may be some.
    this.#longest = larger(this.#longest, 1n)
    const state = remember(this.producers.get(producerId), header, offset)
    const before = state.transactions ?? NO_TRANSACTIONS
    const transactions = {
      ...before,
      coordinatorEpoch: Math.max(before.coordinatorEpoch, verdict.coordinatorEpoch),
      markerSource: verdict.sourceOffset ?? before.markerSource,
      markerTimestamp: header.maxTimestamp,
    }
    this.set(producerId, { ...state, transactions })
  }

  close(producerId: bigint, markerOffset: bigint, isCommit: boolean): void {
    const state = this.producers.get(producerId)
    if (state?.transactions?.openedAt === undefined) return
    const firstOffset = state.transactions.openedAt
    if (!isCommit) this.aborted.push({ producerId, firstOffset, markerOffset })
    this.#longest = larger(this.#longest, markerOffset - firstOffset)
    this.#hasClosed = true
    const transactions = { ...state.transactions, openedAt: undefined, isV2: false }
    this.set(producerId, { ...state, transactions })
  }

  set(producerId: bigint, state: ProducerState): void {
    this.producers.set(producerId, state)
    this.changed.set(producerId, state)
  }

  get firstOpen(): bigint | undefined {
    if (!this.#hasClosed) return this.#firstOpen
    let first: bigint | undefined
    for (const { transactions } of this.producers.values()) {
      const openedAt = transactions?.openedAt
      if (openedAt !== undefined && (first === undefined || openedAt < first)) first = openedAt
    }
    return first
  }

  get lastAbort(): bigint | undefined {
    return this.aborted.at(-1)?.markerOffset ?? this.#before.last_abort ?? undefined
  }

  /** Whether `row` differs from the one that the ledger began with. */
  get hasMoved(): boolean {
    const { first_open, marker_cursor } = this.#before
    const hasOpened = first_open === null && this.#firstOpen !== undefined
    const isLonger = this.#longest > this.#before.longest_transaction
    return hasOpened || isLonger || this.#hasClosed || this.markerCursor !== marker_cursor
  }

  row(): TransactionsRow {
    return {
      first_open: this.firstOpen ?? null,
      last_abort: this.lastAbort ?? null,
      marker_cursor: this.markerCursor,
      longest_transaction: this.#longest,
    }
  }
}
