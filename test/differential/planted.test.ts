// The comparison finds faults that are planted in Kafka's own answers, and none without them.
import { beforeAll, describe, expect, test } from 'vitest'
import { type Api, Fetch, ListOffsets, Produce } from '../../schemas/kafka/codec.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { startKafka } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { ALLOWED } from './allowed.ts'
import { expectSameAnswers } from './compare.ts'
import { having } from './difference.ts'
import type { Fields } from './normalise.ts'
import { withTransactions } from './steps/log.ts'
import { classicTarget, type Target } from './target.ts'

const SEED = 4

interface Fault {
  readonly what: string
  readonly api: Api
  readonly field: string
  /** The field's new value, from the structure that has it. */
  spoil(fields: Fields): unknown
}

const FAULTS: readonly Fault[] = [
  {
    what: 'another error code',
    api: Produce,
    field: 'errorCode',
    spoil: ({ errorCode }) =>
      errorCode === ErrorCode.OUT_OF_ORDER_SEQUENCE_NUMBER ? ErrorCode.INVALID_RECORD : errorCode,
  },
  {
    what: 'an open transaction that holds nobody back',
    api: Fetch,
    field: 'lastStableOffset',
    spoil: ({ highWatermark }) => highWatermark,
  },
  { what: 'aborts that are not listed', api: Fetch, field: 'abortedTransactions', spoil: () => [] },
  { what: 'a search that finds no time', api: ListOffsets, field: 'timestamp', spoil: () => -1n },
  {
    what: 'a changed record',
    api: Fetch,
    field: 'records',
    spoil: ({ records }) =>
      Buffer.isBuffer(records)
        ? Buffer.from(records.toString('latin1').replace('key-1', 'key-2'), 'latin1')
        : records,
  },
]

function withFault(target: Target, { api: faulty, field, spoil }: Fault): Target {
  return {
    ...target,
    async connect() {
      const connection = await target.connect()
      return {
        async call(api, version, request) {
          const answer = await connection.call(api, version, request)
          for (const fields of api.key === faulty.key ? having(field, answer) : []) {
            Object.assign(fields, { [field]: spoil(fields) })
          }
          return answer
        },
      }
    },
  }
}

describe.skipIf(lacks('kafka'))('the comparison', () => {
  let reference: Target

  beforeAll(async () => {
    reference = classicTarget(await startKafka())
  })

  test('finds that Kafka agrees with itself in all but its messages', () =>
    expectSameAnswers({ reference, candidate: reference }, withTransactions, SEED, {
      'Error messages': ({ path }) => path.endsWith('errorMessage'),
    }))

  test.each(FAULTS)('finds $what, whatever is allowed', async (fault) => {
    const targets = { reference, candidate: withFault(reference, fault) }
    const report = `DIFFERENTIAL_SEED=${SEED}:\n(${fault.api.name}\\S*\\.${fault.field}|consume)\\b.*\n1\\. CreateTopics`
    await expect(expectSameAnswers(targets, withTransactions, SEED, ALLOWED)).rejects.toThrow(
      new RegExp(report, 's'),
    )
  })
})
