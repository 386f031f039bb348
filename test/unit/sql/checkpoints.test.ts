// What a query decides from its checkpoint: which objects may go, and where it may go on.
import { expect, test } from 'vitest'
import { FIRST_CHECKPOINT, parseCheckpoint } from '../../../plugins/sql/runner/checkpoint.ts'
import { DROPPED } from '../../../plugins/sql/runner/checkpoints.ts'
import { shownOffsets, withEdits } from '../../../plugins/sql/runner/offsets.ts'
import { judgeOutput } from '../../../plugins/sql/runner/resume.ts'
import { stateKey } from '../../../plugins/sql/runner/state-objects.ts'
import { garbageAmong } from '../../../plugins/sql/runner/sweep.ts'

test('an object is garbage once no checkpoint can come to refer to it', () => {
  const keyOf = (queryId: string, sequence: bigint): string => stateKey({ queryId, sequence })
  const used = keyOf('live', 3n)
  const garbage = [keyOf('live', 2n), keyOf('live', 7n), keyOf('dropped', 9n), keyOf('gone', 1n)]
  const checkpoint = {
    ...FIRST_CHECKPOINT,
    objects: [{ file: 'a', key: used, sizeBytes: 1, crc: 0 }],
  }
  const checkpoints = new Map([
    ['live', { sequence: 7n, checkpoint, changedMs: 0 }],
    ['dropped', { sequence: DROPPED, checkpoint: FIRST_CHECKPOINT, changedMs: 0 }],
  ])
  const keys = [used, keyOf('live', 8n), 'sql/notes.txt', ...garbage]
  expect(garbageAmong(keys, checkpoints)).toEqual(garbage)
})

test('an output that ends elsewhere is refused, unless that very end is accepted', () => {
  const relation = { name: 'q', topic: 'out' }
  expect(judgeOutput(relation, [4n], [4n, 0n], undefined)).toBeUndefined()
  expect(judgeOutput(relation, [], [0n, 3n], undefined)).toMatch(/repeat rows.*accept.end=3 /)
  expect(judgeOutput(relation, [4n, 4n], [4n, 3n], 8)).toMatch(/are gone.*accept.end=7 /)
  expect(judgeOutput(relation, [4n, 4n], [4n, 5n], 9)).toBeUndefined()
  expect(judgeOutput(relation, [4n], [], 0)).toMatch(/has been deleted/)
})

test("an operator's edits of the offsets are taken, each for its own relation", () => {
  const mark = { offset: '9007199254740993', clockMs: 5, suspectMs: null, isIdle: true }
  const stream = { relation: 's', topic: 't', topicId: 'id', partitions: [mark] }
  const changelog = { ...stream, relation: 'c' }
  const inputs = [stream, changelog]
  expect(withEdits(inputs, shownOffsets(inputs))).toEqual(inputs)

  const partition = { kafka_topic: 't', kafka_partition: 0 }
  expect(withEdits(inputs, [{ partition, offset: { kafka_offset: 2 } }])).toEqual([
    { ...stream, partitions: [{ ...mark, offset: '2', isIdle: false }] },
    { ...changelog, topicId: null, partitions: [] },
  ])
  expect(() => withEdits(inputs, [{ partition, offset: { at: 2 } }])).toThrow(/kafka_offset/)
})

test('a checkpoint of a newer version is refused', () => {
  expect(() => parseCheckpoint('{"version":2}')).toThrow(/Upgrade/)
})
