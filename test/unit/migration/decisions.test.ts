// The pure decisions of the mirror and the cutover.
import { describe, expect, test } from 'vitest'
import { blockerOf } from '../../../plugins/migration/blockers.ts'
import { driftOf } from '../../../plugins/migration/drift.ts'
import { probe } from '../../../plugins/migration/fence.ts'
import { FRESH } from '../../../plugins/migration/journal.ts'
import { afterAbort, nextStep } from '../../../plugins/migration/steps.ts'
import { resumeOffset } from '../../../plugins/mirror/resume.ts'
import { take } from '../../../plugins/mirror/take.ts'
import { DISKLESS, HOLDING, MIRRORING, QUIESCING, SEALED } from '../../../plugins/topics/service.ts'
import { BatchField, hasValidCrc } from '../../../schemas/kafka/batch.ts'
import { encodeRecords } from '../../../schemas/kafka/records.ts'

const batchAt = (offset: bigint, lastOffsetDelta = 0) =>
  encodeRecords([{ offset, timestamp: 1n, value: Buffer.from('v') }], { lastOffsetDelta })

describe('the mirror', () => {
  test('advances by the last offset, and drops a partial batch', () => {
    const whole = batchAt(10n, 9)
    const records = Buffer.concat([whole, batchAt(20n).subarray(0, 30)])
    expect(take(records, 12n)).toEqual({ batches: whole, next: 20n, hasHoles: true })
  })

  test('stops before a batch that it cannot carry', () => {
    const [good, old, flipped] = [0n, 1n, 1n].map((offset) => batchAt(offset))
    old[BatchField.magic] = 1
    flipped[flipped.length - 2] ^= 1
    const taken = [old, flipped].map((bad) => take(Buffer.concat([good, bad]), 0n))
    expect(taken).toEqual(
      [/older than/, /CRC/].map((reason) => ({
        batches: good,
        next: 1n,
        hasHoles: false,
        refusal: expect.stringMatching(reason),
      })),
    )
  })

  test('never skips lost records unless told to', () => {
    const overtaken = { partition: 2, mirroredTo: 40n, kafkaStart: 90n }
    expect(() => resumeOffset(overtaken, false)).toThrow(/offsets 40 to 89 of partition 2/)
    expect(resumeOffset(overtaken, true)).toBe(90n)
    expect(resumeOffset({ ...overtaken, mirroredTo: 95n }, false)).toBe(95n)
  })
})

describe('the cutover', () => {
  const going = { ...FRESH, target: 'diskless' }

  test.each([
    ['wait', MIRRORING, FRESH, 0],
    ['wait', MIRRORING, { ...going, error: 'gave up' }, 0],
    ['hold', MIRRORING, going, 0],
    ['quiesce', QUIESCING, going, 1],
    ['release', QUIESCING, going, 0],
    ['seal', HOLDING, going, 1],
    ['abort', HOLDING, going, 0],
    ['lift', HOLDING, { ...going, abortReason: 'late' }, 1],
    ['open', SEALED, going, -1],
    ['done', DISKLESS, going, 0],
  ])('goes on with %s', (step, route, entry, remainingMs) => {
    expect(nextStep(route, entry, remainingMs)).toBe(step)
  })

  test('gives up at the third abort, with its reason', () => {
    const aborted = { ...going, abortReason: 'Partition 1 has no leader.' }
    expect(afterAbort({ ...aborted, failedAttempts: 1 }).error).toBeNull()
    expect(afterAbort({ ...aborted, failedAttempts: 2 }).error).toMatch(/no leader/)
  })

  test('probes with a batch that Kafka can never append', () => {
    expect([probe().length, hasValidCrc(probe())]).toEqual([79, false])
  })

  test('never takes the fence for the size limit of the topic', () => {
    const topics = { declared: () => ({ 'value.format': {} }) }
    const settings = { 'value.format': 'json', 'max.message.bytes': '5000', 'retention.ms': '1' }
    const topic = { ...MIRRORING, settings, defaults: {} }
    const inKafka = (limit: string) => ({ settings: { 'max.message.bytes': limit }, defaults: {} })
    expect(driftOf(topics, topic, inKafka('78'))?.changes).toEqual({ 'retention.ms': null })
    expect(driftOf(topics, topic, inKafka('900'))?.changes['max.message.bytes']).toBe('900')
    expect(driftOf(topics, { ...topic, ...DISKLESS }, inKafka('900'))?.changes).toEqual({
      'retention.ms': null,
    })
  })

  test.each([
    [{ 'unclean.leader.election.enable': 'TRUE' }, /unclean/],
    [{ 'max.message.bytes': '78' }, /shell/],
  ])('refuses %o', (defaults, reason) => {
    const survey = { layout: { name: 't' }, configs: { settings: {}, defaults } }
    expect(blockerOf(survey)).toMatch(reason)
  })
})
