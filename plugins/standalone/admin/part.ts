// Wires the handlers that create, grow, configure and delete topics.
import type { Upstream } from '../../gateway/service.ts'
import type { Rights } from '../broker/access.ts'
import type { Handler } from '../broker/handler.ts'
import type { Needs } from '../broker/needs.ts'
import { ABSENT } from './absent.ts'
import { alterConfigs } from './alter-configs.ts'
import type { Admin } from './context.ts'
import { autoCreate, createOwn, createTopics } from './create-topics.ts'
import { describeConfigs, listConfigResources } from './describe-configs.ts'
import { ADMIN_MIGRATIONS, ADMIN_TABLES } from './import.ts'
import type { AdminConfig } from './settings.ts'
import { createPartitions, deleteTopics } from './topic-changes.ts'

export { ADMIN_SETTINGS } from './settings.ts'

export interface AdminPart {
  readonly handlers: readonly Handler[]
  /** Returns an error code. With none, the topic is in this worker's copy. */
  autoCreate(rights: Rights, name: string): Promise<number>
  readonly createTopic: Upstream['createTopic']
}

export async function openAdmin(
  needs: Needs,
  config: AdminConfig,
  brokerIds: Admin['brokerIds'],
): Promise<AdminPart> {
  await needs.database.migrate(ADMIN_TABLES, ADMIN_MIGRATIONS)
  let lastTurn: Promise<unknown> = Promise.resolve()
  const inTurn: Admin['inTurn'] = (change) => {
    const turn = lastTurn.then(() => needs.topics.refresh()).then(change)
    lastTurn = turn.catch(() => undefined)
    return turn
  }
  const admin: Admin = { ...needs, config, brokerIds, inTurn }
  return {
    handlers: [
      createTopics(admin),
      deleteTopics(admin),
      createPartitions(admin),
      describeConfigs(admin),
      listConfigResources(admin),
      ...alterConfigs(admin),
      ...ABSENT,
    ],
    autoCreate: (rights, name) => autoCreate(admin, rights, name),
    createTopic: (wanted, validateOnly) => createOwn(admin, wanted, validateOnly),
  }
}
