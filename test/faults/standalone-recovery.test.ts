// A standalone worker's transactions after its database has been restored from a backup.
import { expect, test } from 'vitest'
import { ErrorCode } from '../../schemas/kafka/error-codes.ts'
import { readTopic } from '../drivers/consumer.ts'
import { openWire } from '../interop/gateway/wire.ts'
import { eventually } from '../support/eventually.ts'
import { statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { icebridge, startWorker } from '../support/worker.ts'
import { backUp } from './recovery-rig.ts'
import { WireProducer } from './wire-producer.ts'

const TOPIC = 'orders'

async function write(producer: WireProducer, value: string): Promise<void> {
  await producer.join(TOPIC)
  expect(await producer.write(value, TOPIC)).toEqual([0])
}

const title = 'keeps commits, and aborts what was open, in version %i'
test.skipIf(lacks('python')).each([1, 2])(title, async (version) => {
  const worker = await startWorker({ 'compactor.interval.ms': 3_600_000, 'lease.ms': 5000 })
  let wire = await openWire(worker)
  await wire.create(TOPIC)
  let producer = await WireProducer.start(wire, 'writer', version === 2)
  await write(producer, 'open in the backup')
  expect(await statusOf(worker, TOPIC)).toMatchObject({
    last_stable_offsets: [0],
    unstable_offsets: 1,
  })
  await worker.stop()
  const restore = await backUp({ 'data.dir': worker.dataDir })

  await worker.restart()
  wire = await openWire(worker)
  producer = producer.on(wire)
  await producer.end(true)
  for (const value of ['aborted', 'committed']) {
    await write(producer, value)
    await producer.end(value === 'committed')
  }
  await write(producer, 'left open')
  const newcomer = await WireProducer.start(wire, 'newcomer', version === 2)
  await write(newcomer, 'unknown to the backup')
  await worker.stop()

  await restore()
  const recovered = await icebridge(['recover', '--set', `data.dir=${worker.dataDir}`])
  expect(recovered, recovered.stderr).toMatchObject({ status: 0 })
  await worker.restart()
  wire = await openWire(worker)
  expect(await producer.on(wire).add(TOPIC)).toEqual([ErrorCode.INVALID_PRODUCER_ID_MAPPING])
  const successor = await WireProducer.start(wire, 'writer', version === 2)
  expect(successor.producerId).toBeGreaterThan(newcomer.producerId)
  await write(successor, 'afterwards')

  // A later start is not a recovery.
  await worker.restart()
  await successor.on(await openWire(worker)).end(true)
  await eventually(async () => {
    const settings = { 'isolation.level': 'read_committed' }
    const values = (await readTopic(worker, TOPIC, { settings })).map(({ value }) => String(value))
    expect(values).toEqual(['open in the backup', 'committed', 'afterwards'])
  })
})
