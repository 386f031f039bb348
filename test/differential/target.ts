// The servers whose answers are compared.
import { openWire, type Wire } from '../interop/gateway/wire.ts'
import type { Cluster } from '../support/kafka.ts'
import { untilCompacted } from '../support/migration.ts'
import type { Worker } from '../support/worker.ts'

export type Connection = Pick<Wire, 'call'>

/** One broker, which leads every partition and coordinates everything. */
export interface Target {
  /** What makes a new topic the kind that is under test. */
  readonly topicConfigs: Readonly<Record<string, string>>
  connect(): Promise<Connection>
  /** Resolves once the topic's records are where they will stay. */
  untilAtRest(topic: string): Promise<void>
}

export function classicTarget(kafka: Cluster): Target {
  return { topicConfigs: {}, connect: () => openWire(kafka), untilAtRest: async () => undefined }
}

export function disklessTarget(worker: Worker): Target {
  return {
    topicConfigs: { 'diskless.enable': 'true' },
    connect: () => openWire(worker),
    untilAtRest: (topic) => untilCompacted(worker, topic, true),
  }
}

/** Every topic is diskless there without being told to. */
export function standaloneTarget(worker: Worker): Target {
  return { ...disklessTarget(worker), topicConfigs: {} }
}
