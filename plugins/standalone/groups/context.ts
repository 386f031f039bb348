// What the handlers of groups and offsets work with.
import type { Needs } from '../broker/needs.ts'
import type { GroupConfig } from './settings.ts'
import type { GroupStore } from './store.ts'

export interface Context extends Pick<Needs, 'scope' | 'database' | 'topics'> {
  readonly config: GroupConfig
  readonly store: GroupStore
}
