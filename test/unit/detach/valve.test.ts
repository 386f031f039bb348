// What reaches Kafka at each stage of a detach, and what a worker that was out of touch may answer.
import { setImmediate as turn } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { gateOf } from '../../../plugins/detach/gate.ts'
import { changeIn } from '../../../plugins/detach/requests.ts'
import type { Stage, State } from '../../../plugins/detach/store.ts'
import { Valve } from '../../../plugins/detach/valve.ts'
import { AddOffsetsToTxn, APIS, encodeRequest } from '../../../schemas/kafka/codec.ts'

function frameOf(name: string): Buffer[] {
  const frame = Buffer.alloc(2)
  frame.writeInt16BE(APIS.find((api) => api.name === name)?.key ?? Number.NaN)
  return [frame]
}

function joining(transactionalId: string): Buffer[] {
  const header = { apiVersion: 3, correlationId: 1, clientId: 'test' }
  return [Buffer.concat(encodeRequest(AddOffsetsToTxn, header, { transactionalId })).subarray(4)]
}

async function rig() {
  const stopping = new AbortController()
  onTestFinished(() => stopping.abort())
  const world = { isLive: true, hasDatabase: true, isKafkaNeeded: false }
  let state: State = { stage: 'attached', revision: 0n, nowMs: 0 }
  const valve = new Valve(
    {
      cluster: { liveUntilMs: () => (world.isLive ? Infinity : -Infinity), generation: () => 1 },
      signal: stopping.signal,
      read: async () => (world.hasDatabase ? state : Promise.reject(new Error('down'))),
      isUnderWay: async ({ transactionalId }) => transactionalId === 'open',
      isKafkaNeeded: async () => world.isKafkaNeeded,
    },
    state,
  )
  onTestFinished(() => valve.stopHolding())
  await valve.refresh()
  const sent: { key: number; answer(): void }[] = []
  const open = () =>
    gateOf(valve, stopping.signal).channel({
      exchange: ([frame]) =>
        new Promise((resolve) =>
          sent.push({ key: frame.readInt16BE(0), answer: () => resolve(frame) }),
        ),
      send: () => undefined,
      closed: new Promise(() => undefined),
      close: () => undefined,
    })
  const store = (stage: Stage): void => {
    state = { ...state, stage, revision: state.revision + 1n }
  }
  const enter = async (stage: Stage): Promise<void> => {
    store(stage)
    await valve.refresh()
    await turn()
  }
  const names = () => sent.map(({ key }) => APIS.find((api) => api.key === key)?.name)
  return { world, valve, sent, names, open, store, enter }
}

describe('the valve', () => {
  test('counts as a change whatever may alter what is imported', () => {
    const changes = ['OffsetCommit', 'InitProducerId', 'EndTxn', 'CreateAcls', 'DeleteGroups']
    const others = ['Fetch', 'JoinGroup', 'ConsumerGroupHeartbeat', 'Metadata', 'SaslAuthenticate']
    expect([...changes, ...others].filter((name) => changeIn(frameOf(name)))).toEqual(changes)
  })

  test('holds a new transaction, but not an open one or a commit', async () => {
    const { open, enter, names } = await rig()
    await enter('holding')
    for (const frame of [joining('new'), joining('open'), frameOf('OffsetCommit')]) {
      void open().exchange(frame)
    }
    await turn()
    expect(names()).toEqual(['OffsetCommit', 'AddOffsetsToTxn'])
    await enter('attached')
    expect(names()).toHaveLength(3)
  })

  test('is closed only once Kafka has answered, and keeps the order when it opens again', async () => {
    const { open, enter, valve, sent, names } = await rig()
    const early = open().exchange(frameOf('EndTxn'))
    await enter('closed')
    const channel = open()
    for (const name of ['OffsetCommit', 'Metadata']) void channel.exchange(frameOf(name))
    expect(valve.complies).toBe(false)
    sent[0]?.answer()
    await early
    expect([valve.complies, names()]).toEqual([true, ['EndTxn']])
    await enter('attached')
    expect(names()).toEqual(['EndTxn', 'OffsetCommit', 'Metadata'])
  })

  test('never sends what it held through the import', async () => {
    const { open, enter, names, valve } = await rig()
    await enter('closed')
    const refused = expect(open().exchange(frameOf('OffsetCommit'))).rejects.toThrow('leaving')
    await enter('detached')
    valve.stopHolding()
    await refused
    expect(names()).toEqual([])
  })

  test('neither sends nor acknowledges after a freeze during which the others detached', async () => {
    const { open, store, world, sent, names, valve } = await rig()
    const underWay = open().exchange(frameOf('OffsetCommit'))
    world.isLive = false
    store('detached')
    valve.stopHolding()
    await expect(open().exchange(frameOf('EndTxn'))).rejects.toThrow('leaving')
    sent[0]?.answer()
    await expect(underWay).rejects.toThrow('leaving')
    expect(names()).toEqual(['OffsetCommit'])
  })

  test.each([true, false])(
    'without the database, relays if Kafka is needed: %s',
    async (needed) => {
      const { open, world, sent } = await rig()
      Object.assign(world, { isLive: false, hasDatabase: false, isKafkaNeeded: needed })
      const outcome = open()
        .exchange(frameOf('OffsetCommit'))
        .then(
          () => true,
          () => false,
        )
      await turn()
      sent[0]?.answer()
      expect([await outcome, sent.length]).toEqual([needed, Number(needed)])
    },
  )
})
