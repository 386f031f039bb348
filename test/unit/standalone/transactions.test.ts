// The steps in the life of a transactional id, in both transaction versions.
import { describe, expect, test } from 'vitest'
import {
  type Identity,
  identityOf,
  LAST_EPOCH,
  newTransactor,
  type Step,
  type Transactor,
} from '../../../plugins/standalone/transactions/state.ts'
import {
  complete,
  end,
  enlist,
  initialise,
  MAX_GROUPS,
  timeOut,
  verify,
} from '../../../plugins/standalone/transactions/steps.ts'
import { toRow, toState } from '../../../plugins/standalone/transactions/tables.ts'
import { errorName } from '../../../schemas/kafka/error-codes.ts'

const TIMEOUT_MS = 1000
const ORDERS = { partitions: { orders: [0] }, groupIds: [] }
const [COMMIT, ABORT, V1, V2] = [true, false, false, true]

function at(producerEpoch: number, producerId = 7n): Identity {
  return { producerId, producerEpoch }
}

/** Every state passes through its stored form. */
class Stage {
  state: Transactor
  nowMs = 5000
  #freshProducerId = 2n ** 60n

  constructor(producerEpoch = 3) {
    this.state = newTransactor(at(producerEpoch), TIMEOUT_MS)
  }

  /** What the producer goes on as, or the name of the error code. */
  run(step: Step): Identity | string {
    const moment = { nowMs: this.nowMs, freshProducerId: this.#freshProducerId++ }
    const { errorCode, granted, next } = step(this.state, moment)
    if (next) this.state = toState(toRow('id', next, this.nowMs))
    return granted ?? errorName(errorCode)
  }

  begin(): this {
    expect(this.run(enlist(this.state, ORDERS))).toBe('NONE')
    return this
  }

  finish(): this {
    this.run(complete(this.state))
    return this
  }

  check(producer: Identity, wanted = ORDERS): string {
    return errorName(verify(this.state, producer, wanted))
  }
}

describe('InitProducerId', () => {
  test('gives an unknown id a fresh producer id, whoever it claims to be', () => {
    const { granted } = initialise(TIMEOUT_MS, at(9))(undefined, { nowMs: 0, freshProducerId: 8n })
    expect(granted).toEqual(at(0, 8n))
  })

  test("aborts a predecessor's transaction at a higher epoch, and then shuts it out", () => {
    const stage = new Stage().begin()
    expect(stage.run(initialise(TIMEOUT_MS))).toBe('CONCURRENT_TRANSACTIONS')
    expect(stage.state).toMatchObject({ phase: 'PrepareAbort', producerEpoch: 4, ...ORDERS })
    expect(stage.run(initialise(TIMEOUT_MS))).toBe('CONCURRENT_TRANSACTIONS')
    expect(stage.finish().run(initialise(TIMEOUT_MS))).toEqual(at(5))
    for (const zombie of [at(3), at(4)]) {
      const steps = [enlist(zombie, ORDERS), end(zombie, COMMIT, V2), initialise(1, zombie)]
      for (const step of steps) expect(stage.run(step)).toBe('PRODUCER_FENCED')
    }
  })

  test('bumps its own epoch once, however often a producer asks', () => {
    const stage = new Stage()
    expect([1, 2].map(() => stage.run(initialise(TIMEOUT_MS, at(3))))).toEqual([at(4), at(4)])
  })

  test("from a zombie leaves its successor's transaction alone", () => {
    const stage = new Stage().begin()
    expect(stage.run(initialise(TIMEOUT_MS, at(2)))).toBe('PRODUCER_FENCED')
    expect(stage.state.phase).toBe('Ongoing')
  })
})

describe.each([
  ['first', V1, at(3)],
  ['second', V2, at(4)],
])('in the %s version', (_, isV2, after) => {
  test.each([COMMIT, ABORT])('an end (commit: %s) can be repeated, but not reversed', (verdict) => {
    const stage = new Stage().begin()
    for (const isComplete of [false, false, true]) {
      if (isComplete) stage.finish()
      expect(stage.run(end(at(3), verdict, isV2))).toEqual(after)
      expect(stage.run(end(at(3), !verdict, isV2))).toBe('INVALID_TXN_STATE')
    }
    expect(stage.state.decisions).toBe(1)
  })

  test('nothing joins, and no write is let in, until the markers are stored', () => {
    const stage = new Stage().begin()
    expect(stage.check(at(3))).toBe('NONE')
    expect(stage.check(at(3), { ...ORDERS, partitions: { orders: [1] } })).toBe('INVALID_TXN_STATE')
    stage.run(end(at(3), COMMIT, isV2))
    expect(stage.run(enlist(after, ORDERS))).toBe('CONCURRENT_TRANSACTIONS')
    expect(stage.check(after)).toBe('CONCURRENT_TRANSACTIONS')
    expect(stage.finish().check(after)).toBe('INVALID_TXN_STATE')
  })

  test('a late worker does not complete the next transaction', () => {
    const stage = new Stage().begin()
    stage.run(end(at(3), COMMIT, isV2))
    const late = complete(stage.state)
    stage.finish().begin().run(late)
    expect(stage.state.phase).toBe('Ongoing')
    stage.run(end(after, COMMIT, isV2))
    stage.run(late)
    expect(stage.state.phase).toBe('PrepareCommit')
  })

  test('with nothing begun, only an abort of the second version succeeds', () => {
    const stage = new Stage()
    expect(stage.run(end(at(3), COMMIT, isV2))).toBe('INVALID_TXN_STATE')
    expect(stage.run(end(at(3), ABORT, isV2))).toEqual(isV2 ? after : 'INVALID_TXN_STATE')
  })

  test('a timeout counts from the first addition, and the producer can start again', () => {
    const stage = new Stage().begin()
    stage.nowMs += TIMEOUT_MS - 1
    stage.run(enlist(at(3), { partitions: {}, groupIds: ['readers'] }))
    stage.run(timeOut)
    expect(stage.state.phase).toBe('Ongoing')
    stage.nowMs++
    stage.run(timeOut)
    expect(stage.state).toMatchObject({ phase: 'PrepareAbort', groupIds: ['readers'], ...at(4) })
    const refusal = isV2 ? 'INVALID_TXN_STATE' : 'PRODUCER_FENCED'
    expect(stage.finish().run(end(at(3), COMMIT, isV2))).toBe(refusal)
    expect(stage.run(initialise(TIMEOUT_MS, at(3)))).toEqual(at(4))
  })
})

describe('when the epochs run out', () => {
  const last = at(LAST_EPOCH)

  test('the marker has the old id, and the producer goes on with a new one', () => {
    const stage = new Stage(LAST_EPOCH).begin()
    const granted = stage.run(end(last, COMMIT, V2))
    expect(identityOf(stage.state)).toEqual(at(LAST_EPOCH + 1))
    expect(stage.run(end(last, COMMIT, V2))).toEqual(granted)
    expect(stage.finish().run(end(last, COMMIT, V2))).toEqual(granted)
    expect(granted).toEqual(at(0, 2n ** 60n + 1n))
    expect(stage.begin().run(end(last, ABORT, V2))).toBe('INVALID_PRODUCER_ID_MAPPING')
  })

  test('InitProducerId gives one new id, however often it is asked', () => {
    const stage = new Stage(LAST_EPOCH)
    const fresh = at(0, 2n ** 60n)
    expect([1, 2].map(() => stage.run(initialise(TIMEOUT_MS, last)))).toEqual([fresh, fresh])
  })

  test('a successor still fences', () => {
    const stage = new Stage(LAST_EPOCH).begin()
    stage.run(initialise(TIMEOUT_MS))
    expect(stage.finish().run(initialise(TIMEOUT_MS))).toEqual(at(1, 2n ** 60n + 1n))
    expect(stage.run(initialise(TIMEOUT_MS, last))).toBe('PRODUCER_FENCED')
  })
})

test('a transaction has a bounded number of groups', () => {
  const groupIds = Array.from({ length: MAX_GROUPS }, (_, index) => `group-${index}`)
  const stage = new Stage()
  expect(stage.run(enlist(at(3), { partitions: {}, groupIds }))).toBe('NONE')
  expect(stage.run(enlist(at(3), { partitions: {}, groupIds: ['more'] }))).toBe('INVALID_REQUEST')
})

test('state in a newer version is refused', () => {
  const row = toRow('id', new Stage().state, 0)
  expect(() => toState({ ...row, version: 2n })).toThrow('Upgrade this one')
})
