// The services that SQL's parts work with.
import { Records } from '../../runtime/hosted/records.ts'
import { type Services, service } from '../../runtime/plugin.ts'
import {
  Cluster,
  ConnectorOffsets,
  Connectors,
  Database,
  TopicTracking,
} from '../../runtime/services.ts'
import { Log } from '../diskless/service.ts'
import { Formats } from '../formats/service.ts'
import { TopicAdmin } from '../gateway/service.ts'
import { Catalog, CopyTables, TableSources, Tables } from '../iceberg/service.ts'
import { OffsetMap } from '../offset-map/service.ts'
import { Parquet } from '../parquet/service.ts'
import { Storage } from '../storage/service.ts'
import { Topics } from '../topics/service.ts'
import type { Relations } from './catalog/relations.ts'
import type { Engine } from './engine/sandbox.ts'

/** What the runtime and the other plugins supply. */
export interface Base {
  readonly database: Database
  readonly cluster: Cluster
  readonly connectors: Connectors
  readonly connectorOffsets: ConnectorOffsets
  readonly tracking: TopicTracking
  readonly topics: Topics
  readonly topicAdmin: TopicAdmin
  readonly offsets: OffsetMap
  readonly log: Log
  readonly records: Records
  readonly formats: Formats
  readonly parquet: Parquet
  readonly storage: Storage
  readonly catalog: Catalog
  readonly tables: Tables
  readonly copyTables: CopyTables
  readonly tableSources: TableSources
}

export const base: Services<Base> = {
  database: Database,
  cluster: Cluster,
  connectors: Connectors,
  connectorOffsets: ConnectorOffsets,
  tracking: TopicTracking,
  topics: Topics,
  topicAdmin: TopicAdmin,
  offsets: OffsetMap,
  log: Log,
  records: Records,
  formats: Formats,
  parquet: Parquet,
  storage: Storage,
  catalog: Catalog,
  tables: Tables,
  copyTables: CopyTables,
  tableSources: TableSources,
}

export interface Needs extends Base {
  readonly engine: Engine
  readonly relations: Relations
}

/** What the provider hands to this plugin's connector. */
export const Needs = service<Needs>('sql-needs')
