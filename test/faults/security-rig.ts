// One broker with TLS, three SASL mechanisms and ACLs, and clients that log in to it.
import { once } from 'node:events'
import { connect } from 'node:tls'
import { type Mechanism, plain, scram } from '../../plugins/classic/sasl/mechanisms.ts'
import { jdkProgram } from '../../plugins/demo/maven.ts'
import { LOOPBACK, reservePorts } from '../../plugins/demo/ports.ts'
import { run } from '../../plugins/demo/programs.ts'
import {
  CreateAcls,
  DeleteAcls,
  DescribeAcls,
  SaslAuthenticate,
  SaslHandshake,
} from '../../schemas/kafka/codec.ts'
import { sizePrefix } from '../../schemas/kafka/frames.ts'
import { openWire, Wire } from '../interop/gateway/wire.ts'
import { type Authority, newAuthority, STORE_PASSWORD } from '../support/certificates.ts'
import { atEnd } from '../support/cleanup.ts'
import { eventually } from '../support/eventually.ts'
import { startKafka } from '../support/kafka.ts'

const LISTENERS = ['CONTROLLER', 'PLAINTEXT', 'SASL_SSL', 'SSL'] as const
const USERS = ['worker', 'alice', 'bob', 'stranger']
const MODULES = 'org.apache.kafka.common.security'
const OPERATIONS = {
  All: 2,
  Read: 3,
  Write: 4,
  Create: 5,
  Delete: 6,
  Alter: 7,
  Describe: 8,
  DescribeConfigs: 10,
  AlterConfigs: 11,
}
const [TOPIC, GROUP, TRANSACTIONAL_ID] = [2, 3, 5]
const [LITERAL, PREFIXED] = [3, 4]
const [DENY, ALLOW] = [2, 3]

export const passwordOf = (user: string): string => `${user}-Secret`
const credentials = (username: string) => ({
  username,
  password: passwordOf(username),
  isToken: false,
})
export const byScram = (user: string): Mechanism => scram(512, credentials(user))
/** Only these logins lapse, after five seconds. */
export const byPlain = (user: string): Mechanism => plain(credentials(user))

/** What Kafka's built-in validator takes: a JWT without a signature. */
export function tokenFor(sub: string): string {
  const iat = Math.floor(Date.now() / 1000) - 60
  const parts = [{ alg: 'none' }, { sub, iat, exp: iat + 3600 }]
  return parts.map((part) => `${Buffer.from(JSON.stringify(part)).toString('base64url')}.`).join('')
}

export interface Acl {
  readonly user: string
  readonly operation: keyof typeof OPERATIONS
  /** A name, `*`, or a prefix that ends in a dot or an underscore. */
  readonly on: string
  readonly isGroup?: boolean
  readonly isTransactionalId?: boolean
  readonly isDenial?: boolean
  readonly host?: string
}

export class SecuredKafka {
  readonly authority: Authority
  /** A super user, on a listener of its own. */
  readonly admin: Wire
  readonly #firstPort: number

  static async start(): Promise<SecuredKafka> {
    const [authority, ports] = await Promise.all([newAuthority(), reservePorts()])
    atEnd(ports.release)
    for (const name of ['broker', 'gateway', 'worker']) await authority.issue(name)
    const trust = ['-importcert', '-noprompt', '-file', authority.path('ca.crt')]
    const store = ['-keystore', authority.path('java-trust.p12'), '-storepass', STORE_PASSWORD]
    await run(jdkProgram('keytool'), [...trust, ...store])
    await startKafka({
      settings: brokerSettings(authority, ports.first),
      formatArgs: USERS.flatMap((user) =>
        [256, 512].flatMap((bits) => [
          '--add-scram',
          `SCRAM-SHA-${bits}=[name=${user},password=${passwordOf(user)}]`,
        ]),
      ),
    })
    return new SecuredKafka(authority, await openWire(ports.first + 1), ports.first)
  }

  private constructor(authority: Authority, admin: Wire, firstPort: number) {
    this.authority = authority
    this.admin = admin
    this.#firstPort = firstPort
  }

  address(listener: (typeof LISTENERS)[number]): string {
    return `${LOOPBACK}:${this.#firstPort + LISTENERS.indexOf(listener)}`
  }

  async grant(...acls: Acl[]): Promise<void> {
    await this.admin.call(CreateAcls, 3, { creations: acls.map(bindingOf) })
    for (const acl of acls) await eventually(() => this.#has(acl))
  }

  async revoke(acl: Acl): Promise<void> {
    await this.admin.call(DeleteAcls, 3, { filters: [filterOf(acl)] })
    await eventually(async () => !(await this.#has(acl)))
  }

  /** Over TLS, and logged in if a mechanism is given. */
  async connect(port: number, mechanism?: Mechanism, handshakeVersion = 1): Promise<Wire> {
    const socket = connect({ host: LOOPBACK, port, ca: await this.authority.text('ca.crt') })
    atEnd(() => socket.destroy())
    const wire = new Wire(socket.setNoDelay())
    await once(socket, 'secureConnect')
    if (mechanism) await logIn(wire, mechanism, handshakeVersion)
    return wire
  }

  async #has(acl: Acl): Promise<boolean> {
    return (await this.admin.call(DescribeAcls, 3, filterOf(acl))).resources.length > 0
  }
}

export async function logIn(wire: Wire, mechanism: Mechanism, handshakeVersion = 1): Promise<void> {
  const { errorCode } = await wire.call(SaslHandshake, handshakeVersion, {
    mechanism: mechanism.name,
  })
  if (errorCode !== 0) throw new Error(`The handshake got error ${errorCode}`)
  await mechanism.converse(async (message) => {
    const authBytes = Buffer.from(message)
    if (handshakeVersion === 0) {
      return String(await wire.exchange(Buffer.concat([sizePrefix(authBytes.length), authBytes])))
    }
    const reply = await wire.call(SaslAuthenticate, 2, { authBytes })
    if (reply.errorCode !== 0) throw new Error(`${reply.errorMessage}`)
    return String(reply.authBytes)
  })
}

export function bindingOf(acl: Acl) {
  const { user, operation, on, isGroup, isTransactionalId, isDenial, host = '*' } = acl
  const kind = isGroup ? GROUP : TOPIC
  return {
    resourceType: isTransactionalId ? TRANSACTIONAL_ID : kind,
    resourceName: on,
    resourcePatternType: /[._]$/.test(on) ? PREFIXED : LITERAL,
    principal: `User:${user}`,
    host,
    operation: OPERATIONS[operation],
    permissionType: isDenial ? DENY : ALLOW,
  }
}

export function filterOf(acl: Acl) {
  const binding = bindingOf(acl)
  return {
    resourceTypeFilter: binding.resourceType,
    resourceNameFilter: binding.resourceName,
    patternTypeFilter: binding.resourcePatternType,
    principalFilter: binding.principal,
    hostFilter: binding.host,
    operation: binding.operation,
    permissionType: binding.permissionType,
  }
}

function brokerSettings(authority: Authority, firstPort: number): Record<string, string | number> {
  const listeners = LISTENERS.map((name, index) => `${name}://${LOOPBACK}:${firstPort + index}`)
  const passwords = USERS.map((user) => `user_${user}="${passwordOf(user)}"`).join(' ')
  const sasl = 'listener.name.sasl_ssl'
  return {
    listeners: listeners.join(','),
    'advertised.listeners': listeners.slice(1).join(','),
    'controller.quorum.voters': `1@${LOOPBACK}:${firstPort}`,
    'listener.security.protocol.map':
      'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL',
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
    [`${sasl}.plain.sasl.jaas.config`]: `${MODULES}.plain.PlainLoginModule required ${passwords};`,
    [`${sasl}.plain.connections.max.reauth.ms`]: 5000,
    [`${sasl}.scram-sha-256.sasl.jaas.config`]: `${MODULES}.scram.ScramLoginModule required;`,
    [`${sasl}.scram-sha-512.sasl.jaas.config`]: `${MODULES}.scram.ScramLoginModule required;`,
    [`${sasl}.oauthbearer.sasl.jaas.config`]: `${MODULES}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
    'listener.name.ssl.ssl.client.auth': 'required',
    'ssl.keystore.location': authority.path('broker.p12'),
    'ssl.keystore.password': STORE_PASSWORD,
    'ssl.truststore.location': authority.path('java-trust.p12'),
    'ssl.truststore.password': STORE_PASSWORD,
  }
}
