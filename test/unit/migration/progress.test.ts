// When `migrate` stops waiting.
import { expect, test } from 'vitest'
import { type MigratingStatus, progressOf } from '../../../plugins/migration/progress.ts'
import { MIRROR_STOPPED } from '../../../plugins/mirror/service.ts'

function mirroring(target: string, more: Partial<MigratingStatus> = {}): MigratingStatus {
  const migration = { target, error: null, pause_ms: null }
  const topic = { name: 'orders', partitions: 1, table: null, alarms: [], rollback_until: null }
  return { ...topic, phase: 'mirroring', lag: 5, migration, ...more }
}

test('a cutover that someone has called off fails the command', () => {
  expect(progressOf(mirroring('diskless'), 'diskless', undefined).state).toBe('running')
  expect(progressOf(mirroring('mirroring'), 'mirroring', undefined).state).toBe('running')
  expect(progressOf(mirroring('mirroring'), 'diskless', undefined)).toEqual({
    state: 'failed',
    message: expect.stringContaining('orders was told meanwhile to stay on Kafka'),
  })
})

test('a cutover that already holds produces is followed to its end', () => {
  const status = mirroring('mirroring', { phase: 'cutover' })
  expect(progressOf(status, 'diskless', undefined).state).toBe('running')
})

test('a mirror that has stopped fails the command with its alarm', () => {
  const alarms = [{ name: MIRROR_STOPPED, message: 'Kafka has deleted offset 3.' }]
  expect(progressOf(mirroring('diskless', { alarms }), 'diskless', undefined)).toEqual({
    state: 'failed',
    message: 'orders: Kafka has deleted offset 3.',
  })
})
