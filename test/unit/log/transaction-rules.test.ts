// Which transactional batches and markers a partition takes, and what it remembers of them.
import { expect, test } from 'vitest'
import { ProducerLedger } from '../../../plugins/offset-map/producer-ledger.ts'
import {
  decodeProducerState,
  encodeProducerState,
} from '../../../plugins/offset-map/producer-state.ts'
import type { Permit } from '../../../plugins/offset-map/service.ts'
import { isOutdated, judgeBatch } from '../../../plugins/offset-map/transaction-rules.ts'
import { readBatchHeader } from '../../../schemas/kafka/batch.ts'
import type { BatchOptions } from '../../../schemas/kafka/batch-builder.ts'
import { encodeMarker, readMarker } from '../../../schemas/kafka/marker.ts'
import { batch, from, within } from './batches.ts'

const KEY = { topicId: 't', partition: 0 }
const V1: Permit = { markerCursor: 8n, isV2: false }
const V2: Permit = { markerCursor: 8n, isV2: true }
const STALE: Permit = { markerCursor: 7n, isV2: false }
const MARKER = {
  producerId: 1n,
  producerEpoch: 3,
  isCommit: true,
  coordinatorEpoch: 2,
  sourceOffset: 7n,
}

const headerOf = (options: BatchOptions) => readBatchHeader(batch(['x'], options))

/** As it comes back from the database, after one batch at epoch 3 and perhaps its marker. */
function stateAfter(stage: 'nothing' | 'open' | 'open-v2' | 'ended') {
  const ledger = new ProducerLedger(KEY)
  if (stage !== 'nothing') ledger.add(headerOf(within(1, 0, 3)), 0n, stage === 'open-v2')
  if (stage === 'ended')
    ledger.conclude(readBatchHeader(encodeMarker(MARKER, 5n, MARKER)), 1n, MARKER)
  const state = ledger.producers.get(1n)
  return state && decodeProducerState(encodeProducerState(state))
}

test.each([
  ['nothing', within(1, 0), undefined, 'needs-permit'],
  ['nothing', within(1, 4), V1, 'accept'],
  ['nothing', within(1, 4), V2, 'out-of-order'],
  ['nothing', within(-1, 0), V1, 'needs-permit'],
  ['open', within(1, 1, 3), undefined, 'accept'],
  ['open', within(1, 2, 3), undefined, 'out-of-order'],
  ['open', within(1, 1, 2), V1, 'stale-epoch'],
  ['open', within(1, 0, 4), V2, 'needs-permit'],
  ['open', from(1, 1, 3), undefined, 'in-transaction'],
  ['open', from(1, 2, 3), undefined, 'out-of-order'],
  ['ended', within(1, 0, 3), undefined, expect.objectContaining({ baseOffset: 0n })],
  ['ended', within(1, 1, 3), V1, 'accept'],
  ['ended', within(1, 1, 3), STALE, 'needs-permit'],
  ['ended', within(1, 5, 3), undefined, 'needs-permit'],
  ['ended', within(1, 1, 2), undefined, 'stale-epoch'],
  ['ended', within(1, 1, 4), V1, 'out-of-order'],
  ['ended', from(1, 1, 3), undefined, 'accept'],
] as const)('case %#: a batch after %s', (stage, options, permit, verdict) => {
  const produced = { ...KEY, routeEpoch: 0, position: 0, header: headerOf(options), permit }
  expect(judgeBatch(stateAfter(stage), produced, undefined)).toEqual(verdict)
})

test.each([
  ['nothing', 0, false],
  ['open', 2, true],
  ['open', 3, false],
  ['open-v2', 3, true],
  ['open-v2', 4, false],
] as const)('after %s, a marker of epoch %i is outdated: %s', (stage, producerEpoch, expected) => {
  expect(isOutdated(stateAfter(stage), { ...MARKER, producerEpoch })).toBe(expected)
})

test('a marker carries its source offset in its own bytes', () => {
  expect(readMarker(encodeMarker(MARKER, 5n, MARKER))).toEqual(MARKER)
  expect(readMarker(batch(['x']))).toBeUndefined()
})
