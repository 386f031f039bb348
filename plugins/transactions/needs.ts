// The services that the parts of this plugin work with.
import type { Services } from '../../runtime/plugin.ts'
import { Classic } from '../classic/service.ts'
import { Log } from '../diskless/service.ts'
import { Topics } from '../topics/service.ts'

export interface Needs {
  readonly topics: Topics
  readonly classic: Classic
  readonly log: Log
}

export const needs: Services<Needs> = { topics: Topics, classic: Classic, log: Log }
