// The gateway's decisions that need no broker.
import { describe, expect, test } from 'vitest'
import { lendLeaders } from '../../../plugins/gateway/apis/addresses.ts'
import { commonVersions, OWN_HANDLERS } from '../../../plugins/gateway/apis/table.ts'
import { portOf } from '../../../plugins/gateway/listeners.ts'
import { GATEWAY_SETTINGS, type GatewaySettings } from '../../../plugins/gateway/settings.ts'
import { applyEdits, changesBetween, EditOperation } from '../../../plugins/topics/config-edits.ts'
import { parseSettings } from '../../../runtime/settings.ts'
import { APIS, completeResponse, type FieldSpec, Metadata } from '../../../schemas/kafka/codec.ts'

const withPorts = (ports: string): GatewaySettings =>
  parseSettings<GatewaySettings>(GATEWAY_SETTINGS, { 'gateway.broker.ports': ports })

describe('ports', () => {
  test('follow the bootstrap port unless they are given', () => {
    const settings = withPorts(' 1001 : 9201 , 70000=9202,')
    const ports = [undefined, 0, 1001, 70000].map((brokerId) => portOf(settings, brokerId))
    expect(ports).toEqual([9192, 9193, 9201, 9202])
    expect(() => portOf(settings, 70001)).toThrow('gateway.broker.ports')
  })

  test.each(['9201', '1:70000', '1:9201,1:9202', '1:9201,2:9201'])('refuse %s', (ports) => {
    expect(() => withPorts(ports)).toThrow('The setting gateway.broker.ports')
  })
})

describe('the API table', () => {
  test('offers only what both sides know', () => {
    const offered = [
      { apiKey: 0, minVersion: 0, maxVersion: 99 },
      { apiKey: 1, minVersion: 0, maxVersion: 11 },
      { apiKey: 3, minVersion: 98, maxVersion: 99 },
      { apiKey: 999, minVersion: 0, maxVersion: 1 },
    ]
    expect(commonVersions(offered)).toEqual([
      { apiKey: 0, minVersion: 0, maxVersion: 13 },
      { apiKey: 1, minVersion: 4, maxVersion: 11 },
    ])
  })

  test('relays no response with a broker address unread', () => {
    const hasPort = (fields: readonly FieldSpec[]): boolean =>
      fields.some(
        ({ name, type }) => name === 'port' || (typeof type !== 'string' && hasPort(type)),
      )
    const relayed = APIS.filter((api) => !OWN_HANDLERS.some((own) => own.api === api))
    // These name controllers and applications, which no client reaches through the gateway.
    expect(relayed.filter((api) => hasPort(api.response)).map(({ name }) => name)).toEqual([
      'DescribeQuorum',
      'StreamsGroupHeartbeat',
      'StreamsGroupDescribe',
    ])
  })
})

test('a diskless partition without a live leader borrows one', () => {
  const partitions = [
    { partitionIndex: 0, leaderId: 7 },
    { partitionIndex: 1, leaderId: -1, errorCode: 5 },
  ]
  const { topics } = completeResponse(Metadata, 12, { topics: [{ partitions }] })
  for (const shell of topics) lendLeaders(shell, [3, 4, 7])
  expect(topics[0]?.partitions).toMatchObject([{ leaderId: 7 }, { leaderId: 4, errorCode: 0 }])
})

test('edits set, delete, append and subtract as in Kafka', () => {
  const before = { kept: '1', gone: '2', shrunk: 'a, b' }
  const after = applyEdits(before, { grown: 'x' }, [
    { name: 'new', value: ' 3 ' },
    { name: 'gone', value: null, configOperation: EditOperation.DELETE },
    { name: 'grown', value: 'y,x', configOperation: EditOperation.APPEND },
    { name: 'shrunk', value: 'a', configOperation: EditOperation.SUBTRACT },
    { name: 'diskless.enable', value: 'true' },
  ])
  expect(changesBetween(before, after)).toEqual({ new: '3', gone: null, grown: 'x,y', shrunk: 'b' })
})
