// A gateway in front of the secured broker, whose worker has only the rights that the manual lists.
import classic from '../../plugins/classic/plugin.ts'
import { reservePorts } from '../../plugins/demo/ports.ts'
import diskless from '../../plugins/diskless/plugin.ts'
import formats from '../../plugins/formats/plugin.ts'
import gateway from '../../plugins/gateway/plugin.ts'
import offsetMap from '../../plugins/offset-map/plugin.ts'
import parquet from '../../plugins/parquet/plugin.ts'
import storage from '../../plugins/storage/plugin.ts'
import topicsPlugin from '../../plugins/topics/plugin.ts'
import transactions from '../../plugins/transactions/plugin.ts'
import { type Booted, boot } from '../support/boot.ts'
import { STORE_PASSWORD } from '../support/certificates.ts'
import { atEnd } from '../support/cleanup.ts'
import { type Acl, passwordOf, SecuredKafka } from './security-rig.ts'

const PLUGINS = [
  topicsPlugin,
  storage,
  offsetMap,
  formats,
  parquet,
  diskless,
  classic,
  transactions,
  gateway,
]
const SCRAM_MODULE = 'org.apache.kafka.common.security.scram.ScramLoginModule required'

/** The list in docs/security.md. */
const WORKER_ACLS: Acl[] = [
  { user: 'worker', operation: 'Describe', on: '*' },
  { user: 'worker', operation: 'DescribeConfigs', on: '*' },
  { user: 'worker', operation: 'Read', on: 'pay.' },
  { user: 'worker', operation: 'Write', on: 'pay.' },
  { user: 'worker', operation: 'AlterConfigs', on: 'pay.' },
]

export const jaasOf = (user: string) =>
  `${SCRAM_MODULE} username="${user}" password="${passwordOf(user)}";`

export function workerSettings(
  kafka: SecuredKafka,
  changes: Record<string, string> = {},
): Record<string, string> {
  return {
    'bootstrap.servers': kafka.address('SASL_SSL'),
    'security.protocol': 'SASL_SSL',
    'sasl.mechanism': 'SCRAM-SHA-512',
    'sasl.jaas.config': jaasOf('worker'),
    'ssl.truststore.location': kafka.authority.path('java-trust.p12'),
    'ssl.truststore.password': STORE_PASSWORD,
    ...changes,
  }
}

export async function bootGateway(
  kafka: SecuredKafka,
  changes: Record<string, string> = {},
): Promise<[Booted, number]> {
  const ports = await reservePorts()
  atEnd(ports.release)
  const listening = {
    'gateway.port': `${ports.first}`,
    'gateway.ssl.keystore.location': kafka.authority.path('gateway.pem'),
  }
  return [await boot(PLUGINS, workerSettings(kafka, { ...listening, ...changes })), ports.first]
}

/** Alice may do anything to the topics and groups whose names begin with `pay.`. */
export async function startKafkaWithAcls(): Promise<SecuredKafka> {
  const kafka = await SecuredKafka.start()
  await kafka.grant(
    ...WORKER_ACLS,
    { user: 'alice', operation: 'All', on: 'pay.' },
    { user: 'alice', operation: 'Read', on: 'pay.', isGroup: true },
  )
  return kafka
}
