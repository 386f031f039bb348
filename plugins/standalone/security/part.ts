// Wires logins, users and ACLs.
import { IcebridgeError } from '../../../schemas/errors.ts'
import type { Gatekeeper, Handler } from '../broker/handler.ts'
import type { Needs } from '../broker/needs.ts'
import { aclHandlers } from './acl-apis.ts'
import { AclCache } from './acl-cache.ts'
import { Logins } from './logins.ts'
import { type SecurityConfig, securityOf } from './settings.ts'
import { SECURITY_MIGRATIONS, SECURITY_TABLES } from './tables.ts'
import { userHandlers } from './user-apis.ts'
import { Users } from './users.ts'

export { SECURITY_SETTINGS } from './settings.ts'

export interface Security extends Gatekeeper {
  readonly handlers: readonly Handler[]
}

export async function openSecurity(
  { scope, database, cluster }: Pick<Needs, 'scope' | 'database' | 'cluster'>,
  config: SecurityConfig,
): Promise<Security> {
  const { log } = scope
  const servesClients = cluster.self.roles.includes('gateway')
  const plan = securityOf(config, servesClients)
  const { needsLogin, checksAcls, mechanisms } = plan
  if (plan.isExposed) log.warn(`Clients on ${config['gateway.host']} need no login`)
  await database.migrate(SECURITY_TABLES, SECURITY_MIGRATIONS)

  const cache = new AclCache(database, plan)
  await cache.refresh()
  if (checksAcls) {
    cache.follow(scope)
  } else if (servesClients && cache.acls.length > 0) {
    const message =
      'The cluster has ACLs, which this worker would ignore. Set super.users. To do without ACLs, delete them all first.'
    throw new IcebridgeError('invalid', message)
  }

  const users = await Users.open(database.sql, config['standalone.users'] ?? [])
  const lifetimeMs = config['connections.max.reauth.ms']
  const logins = new Logins({ needsLogin, mechanisms, lifetimeMs }, users, log)
  return {
    needsLogin,
    handlers: [
      ...logins.handlers(),
      ...userHandlers(database, users, log),
      ...aclHandlers(cache, checksAcls, log),
    ],
    admits(client, apiKey) {
      if (checksAcls) cache.requireFresh()
      return logins.admits(client, apiKey)
    },
    may(client, operation, resource) {
      if (!checksAcls || cache.authorizer.may(client, operation, resource)) return true
      if (operation === 'idempotent-write' && cache.authorizer.mayWriteSomeTopic(client))
        return true
      const { principal: user, host: address } = client
      log.debug({ user, address, operation, resource }, 'A right is missing')
      return false
    },
  }
}
