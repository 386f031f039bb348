// What a client may be allowed to do, in the terms of Kafka's ACLs.

/** Kafka's codes, which also number the bits of an `authorizedOperations` field. */
export const OPERATION_CODES = {
  read: 3,
  write: 4,
  create: 5,
  delete: 6,
  alter: 7,
  describe: 8,
  'cluster-action': 9,
  'describe-configs': 10,
  'alter-configs': 11,
  'idempotent-write': 12,
} as const
export type Operation = keyof typeof OPERATION_CODES

export interface Resource {
  readonly type: 'topic' | 'group' | 'cluster' | 'transactional-id'
  readonly name: string
}

export interface Rights {
  may(operation: Operation, resource: Resource): boolean
}

export const CLUSTER: Resource = { type: 'cluster', name: 'kafka-cluster' }

export function topic(name: string): Resource {
  return { type: 'topic', name }
}

export function group(id: string): Resource {
  return { type: 'group', name: id }
}

export function transactionalId(id: string): Resource {
  return { type: 'transactional-id', name: id }
}

const CONFIGS = ['describe-configs', 'alter-configs'] as const
const OPERATIONS_ON: Record<Resource['type'], readonly Operation[]> = {
  topic: ['read', 'write', 'create', 'delete', 'alter', 'describe', ...CONFIGS],
  group: ['read', 'delete', 'describe', ...CONFIGS],
  cluster: ['create', 'alter', 'describe', 'cluster-action', 'idempotent-write', ...CONFIGS],
  'transactional-id': ['write', 'describe'],
}

/** Kafka's bit field. */
export function authorizedOperations(call: Rights, resource: Resource): number {
  return OPERATIONS_ON[resource.type]
    .filter((operation) => call.may(operation, resource))
    .reduce((bits, operation) => bits | (1 << OPERATION_CODES[operation]), 0)
}
