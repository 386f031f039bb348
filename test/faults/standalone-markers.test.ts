// Two coordinators on one log, of which one is slow, frozen or dead when markers are due.
import { randomUUID } from 'node:crypto'
import { beforeAll, beforeEach, describe, expect, test } from 'vitest'
import type { Permit } from '../../plugins/diskless/service.ts'
import type { TransactionRef } from '../../plugins/gateway/service.ts'
import { Coordinator } from '../../plugins/standalone/transactions/coordinator.ts'
import { importProducers } from '../../plugins/standalone/transactions/import.ts'
import { partitionEnrolment } from '../../plugins/standalone/transactions/seam.ts'
import { LAST_EPOCH } from '../../plugins/standalone/transactions/state.ts'
import { end, initialise } from '../../plugins/standalone/transactions/steps.ts'
import { endOverdue, forgetIdle } from '../../plugins/standalone/transactions/sweeps.ts'
import {
  TRANSACTION_MIGRATIONS,
  TRANSACTION_TABLES,
} from '../../plugins/standalone/transactions/tables.ts'
import type { Topic } from '../../plugins/topics/service.ts'
import type { Scope } from '../../runtime/plugin.ts'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { DIALECTS, testLog } from '../support/database.ts'
import { eventually } from '../support/eventually.ts'
import { batch, within } from '../unit/log/batches.ts'
import {
  clearFaults,
  createTopic,
  freshSite,
  type LogWorker,
  once,
  outage,
  readAll,
  startLog,
} from '../unit/log/harness.ts'

const { signal } = new AbortController()
const scope = { signal, log: testLog, spawn: () => undefined, defer: () => undefined }
const NO_GROUPS = { endTransaction: async () => undefined }

type Member = LogWorker & { readonly scope: Scope; readonly coordinator: Coordinator }

function withCoordinator(worker: LogWorker): Member {
  return { ...worker, scope, coordinator: new Coordinator({ ...worker, scope }, NO_GROUPS) }
}

describe.each(DIALECTS)('on %s', (dialect) => {
  let main: Member
  let other: Member
  let topic: Topic

  class Producer {
    ref: TransactionRef = { transactionalId: randomUUID(), producerId: -1n, producerEpoch: -1 }
    #sequence = 0

    async start(timeoutMs = 600_000): Promise<this> {
      const { granted } = await main.coordinator.ask(
        this.ref.transactionalId,
        initialise(timeoutMs),
      )
      this.ref = { ...this.ref, ...granted }
      return this
    }

    async permit(isV2 = false): Promise<Permit> {
      const seam = partitionEnrolment(main, main.coordinator)
      const wanted = [{ topic, partition: 0 }]
      if (!isV2)
        expect(await seam.add(this.ref, wanted, [], signal)).toMatchObject({ errorCode: 0 })
      const [admission] = await seam.admit(this.ref, wanted, isV2, signal)
      await other.topics.refresh()
      if ('permit' in admission) return admission.permit
      throw new Error(`Refused with error code ${admission.errorCode}`)
    }

    async write(value: string, given?: Permit): Promise<number> {
      const permit = given ?? (await this.permit())
      const { producerId, producerEpoch } = this.ref
      const options = { ...within(0, this.#sequence, producerEpoch), producerId }
      const append = { topic: main.topics.byId(topic.id), partition: 0, permit }
      const [{ errorCode }] = await main.log
        .writer()
        .append([{ ...append, records: batch([value], options) }])
      if (errorCode === 0) this.#sequence++
      return errorCode
    }

    async end(isCommit: boolean, { coordinator } = main, isV2 = false): Promise<number> {
      const step = end(this.ref, isCommit, isV2)
      const { errorCode, granted } = await coordinator.ask(this.ref.transactionalId, step)
      if (isV2) this.#sequence = 0
      this.ref = { ...this.ref, ...granted }
      return errorCode
    }

    /** As a worker does that dies at once. */
    async decideOnly(isCommit: boolean): Promise<void> {
      await other.coordinator.store.change(this.ref.transactionalId, end(this.ref, isCommit, false))
    }
  }

  const committed = async (): Promise<string[]> =>
    (await readAll(main, topic, 0, 0n, 'committed')).map(({ value }) => value)
  const bounds = async () => (await main.log.bounds(topic.id))[0]

  beforeAll(async () => {
    const site = await freshSite(dialect)
    main = withCoordinator(await startLog(site))
    other = withCoordinator(await startLog(site, dialect === 'sqlite' ? { beside: main } : {}))
    await main.database.migrate(TRANSACTION_TABLES, TRANSACTION_MIGRATIONS)
  })
  beforeEach(async () => {
    clearFaults(other)
    topic = await createTopic(main)
  })

  test("a frozen worker's marker does not end the next transaction of the same epoch", async () => {
    const producer = await new Producer().start()
    await producer.write('first')
    let thaw: (() => void) | undefined
    other.faults.put = once(() => new Promise<void>((resolve) => (thaw = resolve)))
    const step = end(producer.ref, true, false)
    const frozen = other.coordinator.ask(producer.ref.transactionalId, step)
    await eventually(() => thaw !== undefined)

    expect(await producer.end(true)).toBe(0)
    await producer.write('second')
    thaw()
    await frozen
    await other.log.writer().append([{ topic, partition: 0, records: batch(['a flush']) }])
    expect((await bounds()).firstOpen).toBe(2n)
    await producer.end(false)
    expect(await committed()).not.toContain('second')
    expect(await committed()).toContain('first')
  })

  test('an InitProducerId that has waited for an abort raises the epoch no further', async () => {
    const producer = await new Producer().start()
    const { transactionalId } = producer.ref
    await producer.write('abandoned')
    const waited = await other.coordinator.ask(transactionalId, initialise(1000))
    expect(waited.errorCode).toBe(ErrorCode.CONCURRENT_TRANSACTIONS)
    const state = await main.coordinator.store.read(transactionalId)
    expect(state).toMatchObject({ phase: 'CompleteAbort', producerEpoch: 1 })
  })

  test('a permit is void once its transaction has ended', async () => {
    const producer = await new Producer().start()
    const permit = await producer.permit()
    await producer.end(true)
    expect(await producer.write('late', permit)).toBe(ErrorCode.INVALID_TXN_STATE)
    expect(await producer.write('next')).toBe(0)
  })

  test("a dead worker's decision is finished by a sweep, or by a later marker", async () => {
    const [first, second] = await Promise.all([new Producer().start(), new Producer().start()])
    await first.write('first')
    await second.write('second')
    await first.decideOnly(true)
    await second.end(true)
    expect(await committed()).toEqual(['first', 'second'])

    await second.write('third')
    await second.decideOnly(true)
    await eventually(async () => {
      await endOverdue(main, main.coordinator)
      expect(await committed()).toEqual(['first', 'second', 'third'])
    })
    expect((await bounds()).highWatermark).toBe(6n)
  })

  test('a marker is sent again after an upload or its reply has failed', async () => {
    const producer = await new Producer().start()
    for (const fault of ['put', 'reply'] as const) {
      await producer.write(fault)
      other.faults[fault] = once(outage)
      expect(await producer.end(true, other)).toBe(0)
    }
    expect(await committed()).toEqual(['put', 'reply'])
    expect((await bounds()).highWatermark).toBe(4n)
  })

  test('producers that end at once, on both workers, each get their one marker', async () => {
    const producers = await Promise.all(Array.from({ length: 8 }, () => new Producer().start()))
    await producers[0].permit()
    await Promise.all(
      producers.map(async (producer, index) => {
        for (let round = 0; round < 6; round++) {
          const isCommit = (index + round) % 3 > 0
          expect(await producer.write(isCommit ? 'kept' : 'dropped')).toBe(0)
          expect(await producer.end(isCommit, index % 2 ? main : other)).toBe(0)
        }
      }),
    )
    expect(await committed()).toEqual(Array(32).fill('kept'))
    expect(await bounds()).toMatchObject({ lastStable: 96n, highWatermark: 96n })
  })

  test('a transaction times out, and its producer is fenced in the log', async () => {
    const producer = await new Producer().start(1)
    const permit = await producer.permit()
    await producer.write('slow', permit)
    await eventually(async () => {
      await endOverdue(other, other.coordinator)
      expect((await bounds()).lastStable).toBe(2n)
    })
    expect(await producer.write('slower', permit)).toBe(ErrorCode.INVALID_PRODUCER_EPOCH)
    expect(await producer.end(true)).toBe(ErrorCode.PRODUCER_FENCED)
    expect(await committed()).toEqual([])
  })

  test('a transaction begun in the second version may end in the first', async () => {
    const producer = await new Producer().start()
    await producer.write('mixed', await producer.permit(true))
    await producer.end(true)
    expect(await committed()).toEqual(['mixed'])
  })

  test("an imported producer goes on behind Kafka's markers, until its epochs run out", async () => {
    const producer = new Producer()
    producer.ref = { ...producer.ref, producerId: 12n, producerEpoch: LAST_EPOCH }
    const last = { ...producer.ref, isCommit: true, coordinatorEpoch: 9, sourceOffset: 5000n }
    await main.log.appendMarkers([{ topic, partition: 0, markers: [last] }])
    const nextProducerId = 2n ** 60n
    const transactionalIds = [{ ...producer.ref, timeoutMs: 600_000, outcome: 'commit' as const }]
    await main.database.transaction((transaction) =>
      importProducers(transaction, dialect, { nextProducerId, transactionalIds }),
    )
    expect(await producer.end(true)).toBe(0)
    for (const value of ['old id', 'new id']) {
      expect(await producer.write(value, await producer.permit(true))).toBe(0)
      expect(await producer.end(true, other, true)).toBe(0)
    }
    expect(producer.ref.producerId).toBeGreaterThanOrEqual(nextProducerId)
    expect(await committed()).toEqual(['old id', 'new id'])
  })

  test('a transaction ends although its topic was deleted', async () => {
    const producer = await new Producer().start()
    await producer.write('doomed')
    await main.topics.delete(topic.id)
    expect(await producer.end(true, other)).toBe(0)
    expect((await bounds()).firstOpen).toBeUndefined()
  })

  test('an idle id expires, and one in a transaction does not', async () => {
    const [idle, busy] = await Promise.all([new Producer().start(), new Producer().start()])
    await busy.write('open')
    await forgetIdle(main, 600_000)
    expect(await idle.end(true)).toBe(ErrorCode.INVALID_TXN_STATE)
    await forgetIdle(main, 0)
    expect(await idle.end(true)).toBe(ErrorCode.INVALID_PRODUCER_ID_MAPPING)
    expect(await busy.end(true)).toBe(0)
  })
})
