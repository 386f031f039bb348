// What `GET /detach` answers, before and after the detach.
import {
  type Cluster,
  type Installation,
  KAFKA_CLUSTER_ID,
  NO_KAFKA,
} from '../../runtime/services.ts'
import type { DetachStore, Imported, Stage } from './store.ts'

export interface DetachStatus {
  /** `restarting` lasts until no live worker runs with Kafka. `standalone` never had one. */
  readonly stage: Stage | 'restarting' | 'standalone'
  readonly error: string | null
  readonly imported: Imported | null
}

export async function statusOf(
  store: DetachStore,
  { cluster, installation }: { cluster: Cluster; installation: Installation },
): Promise<DetachStatus> {
  const { stage, error = null, imported = null } = await store.read()
  if ((await installation.pinned(KAFKA_CLUSTER_ID)) === NO_KAFKA) {
    return { stage: 'standalone', error, imported }
  }
  if (stage !== 'detached') return { stage, error, imported }
  const withKafka = await store.acknowledgements()
  const isRestarting = (await cluster.members()).some(({ id }) => withKafka.has(id))
  return { stage: isRestarting ? 'restarting' : stage, error, imported }
}
