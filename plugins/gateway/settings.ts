// The gateway's worker settings.
import {
  custom,
  duration,
  flag,
  integer,
  optional,
  text,
  type ValuesOf,
} from '../../runtime/settings.ts'
import { KEYSTORE_SETTINGS, withPrefix } from '../../runtime/tls/settings.ts'
import { parseExitBrokers } from './exit.ts'

export const MAX_PORT = 65535
const MIB = 1024 * 1024

function parseBrokerPorts(value: string): ReadonlyMap<number, number> {
  const ports = new Map<number, number>()
  for (const pair of value.split(',').filter((part) => part.trim() !== '')) {
    const match = /^\s*(\d+)\s*[:=]\s*(\d+)\s*$/.exec(pair)
    const brokerId = Number(match?.[1])
    const port = Number(match?.[2])
    if (match === null || port > MAX_PORT) {
      throw new Error(
        `must pair broker ids with ports, as in "1:9201,2:9202", not "${pair.trim()}"`,
      )
    }
    if (ports.has(brokerId)) throw new Error(`names broker ${brokerId} twice`)
    if (port !== 0 && [...ports.values()].includes(port))
      throw new Error(`names port ${port} twice`)
    ports.set(brokerId, port)
  }
  return ports
}

export const GATEWAY_SETTINGS = {
  'gateway.host': text('The address on which the gateway listens.', '127.0.0.1'),
  'gateway.port': integer('The bootstrap port. Broker N is on this port + 1 + N.', 9192, {
    max: MAX_PORT,
  }),
  'gateway.broker.ports': optional(
    custom('Other ports for some brokers, as in 1001:9201,1002:9202.', parseBrokerPorts),
  ),
  'gateway.advertised.host': optional(
    text('The host that clients are sent to. By default, the address that they connected to.'),
  ),
  'gateway.advertised.port': optional(
    integer(
      'The bootstrap port as clients see it, behind a port mapping. The brokers’ ports shift with it.',
      undefined,
      { min: 1, max: MAX_PORT },
    ),
  ),
  'gateway.exit.brokers': optional(
    custom(
      'To send every client back to Kafka: the brokers’ own addresses, as in 1=kafka-1:9092,2=kafka-2:9092.',
      parseExitBrokers,
    ),
  ),
  'gateway.silence.max.ms': duration(
    'How long after a worker falls silent the others stop sending clients to it.',
    2500,
    500,
  ),
  'gateway.spread.by.address': flag(
    'Whether a client’s IP address, besides its client.id, decides which workers it gets.',
    true,
  ),
  'gateway.spare.broker.id': optional(
    integer(
      'An unused broker id, under which a client whose brokers are all on one worker learns of another.',
      undefined,
      { max: 2 ** 30 },
    ),
  ),
  'gateway.request.max.bytes': integer('A larger request closes its connection.', 100 * MIB, {
    min: 1024,
    max: 2 ** 31 - 1,
  }),
  'gateway.connections.max': integer('Further connections are closed at once.', 10_000, { min: 1 }),
  'gateway.idle.max.ms': duration('A connection this long without traffic is closed.', 600_000, 1),
  'gateway.read.ahead.bytes': integer('The unanswered requests of one connection.', 16 * MIB),
  'gateway.buffer.bytes': integer(
    'The unanswered requests of all connections, beyond which none reads ahead.',
    128 * MIB,
  ),
  'gateway.hold.max.ms': duration(
    'How long a produce waits for a cutover before it gets a retriable error.',
    25_000,
  ),
  ...withPrefix('gateway.', KEYSTORE_SETTINGS),
  'gateway.login.timeout.ms': duration(
    'How long a client has for its TLS handshake, and again for its SASL login.',
    30_000,
    1,
  ),
  'gateway.login.max.bytes': integer('The largest request before a SASL login.', 64 * 1024, {
    min: 1024,
    max: MIB,
  }),
  'gateway.acl.cache.ms': duration(
    "How long a client's right to a diskless topic is believed, and so outlasts its revocation.",
    3000,
  ),
}
export type GatewaySettings = ValuesOf<typeof GATEWAY_SETTINGS>
