// The arithmetic of a plan, and what the checks make of their facts.
import { describe, expect, test } from 'vitest'
import { type Clients, clientFindings } from '../../../plugins/migration/plan/client-findings.ts'
import { rightFindings, volumeFindings } from '../../../plugins/migration/plan/cluster-findings.ts'
import { costsOf, secondsToMirror, type Usage } from '../../../plugins/migration/plan/costs.ts'
import { someOf, Unknown } from '../../../plugins/migration/plan/finding.ts'
import { assignedIn } from '../../../plugins/migration/plan/groups.ts'
import { latencyOf } from '../../../plugins/migration/plan/latency.ts'
import type { PartitionFacts } from '../../../plugins/migration/plan/partition-facts.ts'
import { CUTOVER_SETTINGS, PRICES } from '../../../plugins/migration/plan/settings.ts'
import { volumeOf } from '../../../plugins/migration/plan/volume.ts'
import { parseSettings } from '../../../runtime/settings.ts'
import { BatchField } from '../../../schemas/kafka/batch.ts'
import { batch } from '../log/batches.ts'

const [MIB, GIB] = [2 ** 20, 2 ** 30]

describe('the costs', () => {
  const prices = parseSettings(PRICES, {})
  const usage: Usage = {
    sizeBytes: 600 * GIB,
    diskBytes: 600 * GIB,
    bytesPerSecond: MIB,
    recordsPerSecond: 1000,
    replicas: 3,
    groups: 2,
    zones: 3,
    gatewayZones: ['a', 'b', 'c'],
    flushMs: 250,
    flushBytes: 8 * MIB,
  }
  function centsOf(side: 'before' | 'after', changes: Partial<Usage> = {}) {
    const { lines } = costsOf({ ...usage, ...changes }, prices)[side]
    return Object.fromEntries(lines.map(({ item, cost }) => [item, Math.round(100 * cost)]))
  }

  test('match a sum by hand, for 2,566.4 GiB a month', () => {
    expect(centsOf('before')).toEqual({
      'replicated disks': 14400,
      'cross-zone replication': 10266,
      'cross-zone produce': 3422,
      'cross-zone consume': 6844,
    })
    expect(centsOf('after')).toEqual({
      storage: 1380,
      'WAL PUTs': 15768,
      'WAL GETs': 3784,
      'table PUTs': 175,
      'cross-zone produce': 0,
      'cross-zone consume': 0,
    })
    expect(costsOf(usage, prices).before.total).toBeCloseTo(349.31, 2)
  })

  test('follow zones, gateways, tiers and idleness', () => {
    expect(centsOf('before', { zones: 1 })['cross-zone replication']).toBe(0)
    expect(centsOf('before', { diskBytes: 100 * GIB })['tiered storage']).toBe(1150)
    expect(centsOf('after', { gatewayZones: [undefined] })['cross-zone produce']).toBe(3422)
    expect(centsOf('after', { bytesPerSecond: 0, recordsPerSecond: 0 })['WAL PUTs']).toBe(0)
    expect(centsOf('after', { bytesPerSecond: 192 * MIB })['WAL PUTs']).toBe(2 * 15768)
  })

  test.each(['$0.08', '-1', '0,08', 'NaN'])('refuse the price %s', (text) => {
    expect(() => parseSettings(PRICES, { 'price.put.thousand': text })).toThrow(/such as 0\.005/)
  })

  test('count the growth against the mirror', () => {
    expect(secondsToMirror(1000, 10, 20)).toBe(100)
    expect(secondsToMirror(1000, 20, 20)).toBeNull()
  })
})

describe('the volume', () => {
  const sample = batch(['a', 'b'])
  const recent = { offset: 13_600n, timestampMs: 0 }
  const facts: PartitionFacts = {
    partition: 0,
    start: 0n,
    end: 100_000n,
    recent,
    sample,
    diskBytes: 10_000_000,
  }

  test('averages the last day, or as much of it as the log has', () => {
    expect(volumeOf([facts], false, 0)).toMatchObject({ recordsPerSecond: 1, bytesPerSecond: 100 })
    const young = { ...facts, start: recent.offset }
    expect(volumeOf([young], false, 3_600_000).recordsPerSecond).toBe(24)
    expect(volumeOf([{ ...facts, recent: undefined }], false, 0).bytesPerSecond).toBe(0)
  })

  test('takes a sample where the disks do not tell', () => {
    const sizeBytes = 50_000 * sample.length
    const denied = { ...facts, diskBytes: new Unknown('denied') }
    expect(volumeOf([denied], false, 0)).toMatchObject({ sizeBytes })
    expect(volumeOf([{ ...facts, diskBytes: 9 }], true, 0)).toMatchObject({
      sizeBytes,
      diskBytes: 9,
    })
  })

  test('blocks a mirror of an old format, even from part of a batch', () => {
    const old = Buffer.from(sample.subarray(0, 30))
    old[BatchField.magic] = 1
    const volume = volumeOf([facts, { ...facts, partition: 1, sample: old }], false, 0)
    const cause = expect.stringMatching(/^partition 1 begins/)
    expect(volumeFindings(volume)).toMatchObject([{ blocks: 'mirror', cause }])
  })
})

describe('the findings', () => {
  const writes = { hasGrown: true, unseen: [], isOngoing: false, paces: [] }
  const reads = { members: [], shareGroups: [], denied: [], strangers: [], areAlive: false }
  const latency = latencyOf({ flushMs: 250, putMs: [400, 48.2, 30, 60, 40], databaseMs: 0.5 })
  const unseen = [{ partition: 2, firstOffset: 7n, records: 3 }]
  const member = { groupId: 'g', coordinator: 1, memberId: 'm', client: 'c', isStatic: false }
  const strangers = [{ ...member, partitions: [0] }]
  const pace = { client: 'c', requests: 51, spanMs: 1000, overlaps: false }
  const unknown = new Unknown('it failed')

  test.each<[Partial<Clients>, Record<string, string>, string[]]>([
    [{}, {}, []],
    [{ writes: { ...writes, unseen, isOngoing: true } }, {}, ['bypassing-producer!']],
    [{ writes: { ...writes, unseen } }, {}, ['bypassing-producer']],
    [{ reads: { ...reads, strangers, areAlive: true } }, {}, ['bypassing-group!']],
    [{ reads: { ...reads, strangers } }, {}, ['bypassing-group']],
    [
      { reads: { ...reads, strangers, areAlive: true, shareGroups: ['s'] } },
      { 'cutover.accept.bypass': ' TRUE ' },
      ['bypassing-group', 'share-group!'],
    ],
    [{ writes: unknown, reads: unknown, latency: unknown }, {}, Array(3).fill('unchecked')],
    [{ reads: { ...reads, denied: ['g'] } }, {}, ['unchecked']],
    [{}, { 'latency.objective.ms': '299' }, ['latency!']],
    [{}, { 'latency.objective.ms': '300' }, ['latency']],
    [{}, { 'latency.objective.ms': '651' }, []],
    [{ writes: { ...writes, paces: [pace] } }, {}, ['waiting-producer']],
    [{ writes: { ...writes, paces: [{ ...pace, overlaps: true }] } }, {}, []],
    [{ writes: { ...writes, paces: [{ ...pace, spanMs: 20_000 }] } }, {}, []],
  ])('judge case %#', (changes, texts, expected) => {
    const clients = { writes, reads, latency, seesAllGroups: true, ...changes }
    const findings = clientFindings(clients, parseSettings(CUTOVER_SETTINGS, texts))
    expect(findings.map(({ check, blocks }) => check + (blocks ? '!' : ''))).toEqual(expected)
  })

  test('keep write rights from blocking a mirror', () => {
    expect(rightFindings(['Write', 'AlterConfigs'])).toMatchObject([{ blocks: 'cutover' }])
    expect(rightFindings(['Read', 'Write'])).toMatchObject([{ blocks: 'mirror' }])
  })

  test('name a few clients, without their control codes', () => {
    expect(someOf(['\x1b[2Ja', ...'bbcdefg'])).toBe('?[2Ja, b, c, d, e and 2 more')
  })

  test('read a classic assignment, or nothing from a broken one', () => {
    const hex = '0001 00000002 000161 00000001 00000009 000162 00000002 00000000 00000004'
    const assignment = Buffer.from(hex.replaceAll(' ', ''), 'hex')
    expect(assignedIn(assignment, 'b')).toEqual([0, 4])
    for (let length = 0; length < assignment.length; length++) {
      expect(assignedIn(assignment.subarray(0, length), 'b')).toEqual([])
    }
  })
})
