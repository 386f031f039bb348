// The services that the survey and the steps of a detach work with.
import type { Services } from '../../runtime/plugin.ts'
import { service } from '../../runtime/plugin.ts'
import { Cluster, Database, Installation } from '../../runtime/services.ts'
import { Classic } from '../classic/service.ts'
import { Log } from '../diskless/service.ts'
import { Upstream, Witness } from '../gateway/service.ts'
import { Topics } from '../topics/service.ts'
import type { DetachStore } from './store.ts'

export const Store = service<DetachStore>('detach-store')

export interface Needs {
  readonly store: DetachStore
  readonly database: Database
  readonly cluster: Cluster
  readonly installation: Installation
  readonly classic: Classic
  readonly upstream: Upstream
  readonly witness: Witness
  readonly topics: Topics
  readonly log: Log
}

export const needs: Services<Needs> = {
  store: Store,
  database: Database,
  cluster: Cluster,
  installation: Installation,
  classic: Classic,
  upstream: Upstream,
  witness: Witness,
  topics: Topics,
  log: Log,
}

export async function fromEveryBroker<T>(
  { classic }: Pick<Needs, 'classic'>,
  ask: (kafka: Classic, brokerId: number) => Promise<T | T[]>,
): Promise<T[]> {
  const brokerIds = await classic.brokerIds()
  return (await Promise.all(brokerIds.map((brokerId) => ask(classic, brokerId)))).flat() as T[]
}
