// The numbers by which Kafka's config APIs name resources, sources and types.

export const ConfigResource = {
  TOPIC: 2,
  BROKER: 4,
  BROKER_LOGGER: 8,
  CLIENT_METRICS: 16,
  GROUP: 32,
} as const

export const ConfigSource = { TOPIC: 1, CLUSTER_DEFAULT: 3, STATIC_BROKER: 4, DEFAULT: 5 } as const

export const ConfigType = {
  BOOLEAN: 1,
  STRING: 2,
  INT: 3,
  LONG: 5,
  DOUBLE: 6,
  LIST: 7,
  PASSWORD: 9,
} as const
