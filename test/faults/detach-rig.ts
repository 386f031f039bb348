// What the tests of `icebridge detach` ask of a worker and of a group.
import { expect } from 'vitest'
import type { Report } from '../../plugins/detach/report.ts'
import type { DetachStatus } from '../../plugins/detach/status.ts'
import { FindCoordinator, OffsetCommit, OffsetFetch } from '../../schemas/kafka/codec.ts'
import { only, type Wire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import type { Worker } from '../support/worker.ts'

export const PATIENT = { 'detach.timeout.ms': 300_000, 'cutover.timeout.ms': 300_000 }

export async function detach(worker: Worker, ...args: string[]) {
  const { status, stdout, stderr } = await worker.cli('detach', '--json', ...args)
  expect(stdout, stderr).not.toBe('')
  const answer = JSON.parse(stdout) as DetachStatus & Report
  return { status, ...answer, codes: answer.blockers.map(({ code }) => code).sort() }
}

export function untilStage(worker: Worker, stage: DetachStatus['stage']): Promise<void> {
  return eventually(async () => expect(await worker.get('/detach')).toMatchObject({ stage }))
}

/** For partition 0, as a consumer without a membership does. Resolves with the error code. */
export async function commit(wire: Wire, groupId: string, name: string, offset: bigint) {
  const partitions = [{ partitionIndex: 0, committedOffset: offset, committedMetadata: 'née' }]
  const request = { groupId, generationIdOrMemberEpoch: -1, topics: [{ name, partitions }] }
  const { topics } = await wire.call(OffsetCommit, 8, request)
  return only(only(topics).partitions).errorCode
}

export function commitPatiently(wire: Wire, groupId: string, name: string, offset: bigint) {
  return eventually(async () => {
    await wire.call(FindCoordinator, 3, { key: groupId, keyType: 0 })
    expect(await commit(wire, groupId, name, offset)).toBe(0)
  })
}

export async function committed(wire: Wire, groupId: string, name: string): Promise<bigint> {
  const request = { groupId, topics: [{ name, partitionIndexes: [0] }] }
  const partition = only(only((await wire.call(OffsetFetch, 7, request)).topics).partitions)
  expect(partition).toMatchObject({ errorCode: 0, metadata: 'née' })
  return partition.committedOffset
}
