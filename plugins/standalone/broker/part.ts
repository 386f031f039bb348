// Puts the handlers of all parts behind the seam through which the gateway reaches a cluster.
import type { Upstream } from '../../gateway/service.ts'
import { LocalChannel } from './channel.ts'
import { dispatcher } from './dispatch.ts'
import type { Call, Gatekeeper, Handler } from './handler.ts'
import type { Needs } from './needs.ts'

export const BROKER_SETTINGS = {}

export interface Parts {
  readonly handlers: readonly Handler[]
  readonly security: Gatekeeper
  /** Returns an error code. */
  autoCreate(call: Call<unknown>, name: string): Promise<number>
}

export async function openBroker(needs: Needs, _config: object, parts: Parts): Promise<Upstream> {
  const dispatch = dispatcher(parts.handlers, parts.security, needs.scope.log)
  return {
    keepsLogs: true,
    needsLogin: parts.security.needsLogin,
    open: async (brokerId, host = '') => new LocalChannel(dispatch, brokerId, host),
    brokerIds: async () => [0],
    describeTopics: async () => [],
    describeConfigs: async () => ({ settings: {}, defaults: {} }),
    alterConfigs: async () => undefined,
  }
}
