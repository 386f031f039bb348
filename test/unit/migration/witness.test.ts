// What workers testify about a topic's producers, and that it never blames their own clients.
import { describe, expect, test } from 'vitest'
import { Ledger } from '../../../plugins/gateway/witness/ledger.ts'
import { Observer } from '../../../plugins/gateway/witness/observer.ts'
import { unseenBetween } from '../../../plugins/migration/plan/unseen.ts'
import {
  completeResponse,
  encodeRequest,
  Heartbeat,
  Produce,
} from '../../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../../schemas/kafka/error-codes.ts'
import { batch } from '../log/batches.ts'

const QUESTION = { name: 'orders', topicId: 'AAAAAAAAAAAAAAAAAAAAAg', partitions: 1, memberIds: [] }
const partitionData = [{ index: 0, records: batch(['a', 'b']) }]
const SENT = [{ name: 'orders', partitionData }]

function answerAt(baseOffset: bigint, errorCode: number = ErrorCode.NONE, version = 12) {
  const partitionResponses = [{ index: 0, errorCode, baseOffset }]
  const responses = [{ name: QUESTION.name, topicId: QUESTION.topicId, partitionResponses }]
  return Promise.resolve(completeResponse(Produce, version, { responses }))
}

async function watching(): Promise<Observer> {
  const observer = new Observer()
  await observer.testify(QUESTION)
  return observer
}

async function unseenBy(observers: Observer[], from: bigint, to: bigint) {
  const testimonies = await Promise.all(observers.map((each) => each.testify(QUESTION)))
  return unseenBetween([from], [to], testimonies)
}

describe('witnesses', () => {
  test('together leave exactly the records of a stranger', async () => {
    const [a, b] = [await watching(), await watching()]
    for (const offset of [9n, 16n, 9n, 40n]) a.produced(SENT, answerAt(offset))
    b.produced([{ name: '', topicId: QUESTION.topicId, partitionData }], answerAt(11n, 0, 13))
    expect(await unseenBy([a, b], 10n, 13n)).toEqual([])
    expect(await unseenBy([a, b], 10n, 19n)).toMatchObject([
      { partition: 0, firstOffset: 13n, records: 4 },
    ])
  })

  test('vouch for a produce that was sent before the watch began', async () => {
    const observer = new Observer()
    observer.produced(SENT, new Promise((later) => setImmediate(later, answerAt(0n))))
    expect(await unseenBy([observer], 0n, 2n)).toEqual([])
  })

  test('allow for records that got an error, or no answer', async () => {
    const observer = await watching()
    observer.produced(SENT, answerAt(-1n, ErrorCode.NOT_ENOUGH_REPLICAS_AFTER_APPEND))
    expect(await observer.testify(QUESTION)).toMatchObject({ isComplete: true })
    observer.produced(SENT, Promise.reject(new Error('closed')))
    expect(await unseenBy([observer], 0n, 4n)).toEqual([])
    expect(await observer.testify(QUESTION)).toMatchObject({ isComplete: false })
  })

  test('tell a producer that waits from one that does not', async () => {
    const observer = await watching()
    const sender = (clientId: string) => ({ connection: {}, clientId, host: 'here' })
    const [patient, eager] = [sender('patient'), sender('eager')]
    for (const offset of [0n, 6n]) {
      observer.produced(SENT, answerAt(offset), patient)
      for (const next of [2n, 4n]) observer.produced(SENT, answerAt(offset + next), eager)
      await observer.testify(QUESTION)
    }
    expect((await observer.testify(QUESTION)).paces).toMatchObject([
      { client: 'patient at here', requests: 2, overlaps: false },
      { client: 'eager at here', requests: 4, overlaps: true },
    ])
  })

  test('recognise the members that spoke, whatever else was sent', async () => {
    const observer = new Observer()
    const header = { apiVersion: 4, correlationId: 1, clientId: 'c' }
    const frame = Buffer.concat(
      encodeRequest(Heartbeat, header, { groupId: 'g', memberId: 'ours' }),
    )
    observer.members.note(Heartbeat, frame.subarray(4, 12))
    observer.members.note(Heartbeat, frame.subarray(4))
    const { memberIds } = await observer.testify({ ...QUESTION, memberIds: ['theirs', 'ours'] })
    expect(memberIds).toEqual(['ours'])
  })

  test('keep a bounded ledger that still covers all their records', () => {
    const ledgers = [new Ledger(), new Ledger()]
    for (let partition = 0; partition < 500; partition++) ledgers[0]?.lose(partition, 0)
    for (let offset = 0; offset < 440; offset++) {
      ledgers[offset % 2]?.acknowledge(0, BigInt(offset), 1)
    }
    const testimonies = ledgers.map((ledger) => ({ passages: ledger.passages() }))
    expect(testimonies[0]?.passages[0]?.ranges.length).toBeLessThanOrEqual(40)
    expect(unseenBetween([0n], [441n], testimonies)).toMatchObject([
      { partition: 0, firstOffset: 440n, records: 1 },
    ])
  })
})
