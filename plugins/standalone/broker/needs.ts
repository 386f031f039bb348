// The services that the parts of this plugin work with.
import type { FastifyInstance } from 'fastify'
import type { Scope, Services } from '../../../runtime/plugin.ts'
import { Cluster, Database, Http, Installation } from '../../../runtime/services.ts'
import { Log } from '../../diskless/service.ts'
import { OffsetMap } from '../../offset-map/service.ts'
import { Topics } from '../../topics/service.ts'

export interface Needs {
  readonly scope: Scope
  readonly database: Database
  readonly cluster: Cluster
  readonly installation: Installation
  readonly topics: Topics
  readonly offsets: OffsetMap
  readonly log: Log
  readonly http: FastifyInstance
}

export const SERVICES: Services<Omit<Needs, 'scope'>> = {
  database: Database,
  cluster: Cluster,
  installation: Installation,
  topics: Topics,
  offsets: OffsetMap,
  log: Log,
  http: Http,
}
