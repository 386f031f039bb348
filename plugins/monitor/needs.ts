// The services that the monitor reads. Every worker has them, whatever its roles, with Kafka or without.
import type { FastifyInstance } from 'fastify'
import { Records } from '../../runtime/hosted/records.ts'
import type { Services } from '../../runtime/plugin.ts'
import { Cluster, Connectors, Database, Http, Metrics } from '../../runtime/services.ts'
import { Log } from '../diskless/service.ts'
import { Catalog, Tables } from '../iceberg/service.ts'
import { Queries, Samples } from '../sql/service.ts'
import { Topics } from '../topics/service.ts'

export interface Needs {
  readonly database: Database
  readonly cluster: Cluster
  readonly connectors: Connectors
  readonly http: FastifyInstance
  readonly metrics: Metrics
  readonly topics: Topics
  readonly log: Log
  readonly catalog: Catalog
  readonly tables: Tables
  readonly queries: Queries
  readonly samples: Samples
  readonly records: Records
}

export const SERVICES: Services<Needs> = {
  database: Database,
  cluster: Cluster,
  connectors: Connectors,
  http: Http,
  metrics: Metrics,
  topics: Topics,
  log: Log,
  catalog: Catalog,
  tables: Tables,
  queries: Queries,
  samples: Samples,
  records: Records,
}
