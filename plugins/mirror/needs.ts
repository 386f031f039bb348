// The services that the mirror's parts work with.
import type { Services } from '../../runtime/plugin.ts'
import { Database } from '../../runtime/services.ts'
import { Classic } from '../classic/service.ts'
import { Log } from '../diskless/service.ts'
import { OffsetMap } from '../offset-map/service.ts'
import { Topics } from '../topics/service.ts'

export interface Needs {
  readonly database: Database
  readonly topics: Topics
  readonly classic: Classic
  readonly log: Log
  readonly offsets: OffsetMap
}

export const needs: Services<Needs> = {
  database: Database,
  topics: Topics,
  classic: Classic,
  log: Log,
  offsets: OffsetMap,
}
