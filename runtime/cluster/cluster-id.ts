// The cluster id that Kafka's clients are told.
import { createHash } from 'node:crypto'
import { type Installation, KAFKA_CLUSTER_ID, NO_KAFKA } from '../services.ts'

const ID_BYTES = 16

/** Kafka's, if there ever was one. Any other follows from the installation, and survives a restore. */
export async function clusterIdOf(installation: Installation): Promise<string | undefined> {
  const pinned = await installation.pinned(KAFKA_CLUSTER_ID)
  if (pinned !== NO_KAFKA) return pinned
  const digest = createHash('sha256').update(installation.id).digest()
  // Kafka's ids never begin with a dash, which a tool would take for an option.
  return digest.toString('base64url', 0, ID_BYTES).replace(/^-/, '_')
}
