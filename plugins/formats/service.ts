// How a topic's values are to be read, and the writer schemas that they name.
import { service } from '../../runtime/plugin.ts'
import type { WriterSchema } from '../../schemas/values/format.ts'
import type { SchemaId, ValueFormatSetting } from '../../schemas/values/framing.ts'
import type { Topic } from '../topics/service.ts'

export { OAuthTokens } from './oauth.ts'
export { MAX_INLINE_SCHEMA_BYTES } from './topic-settings.ts'

export type Resolution =
  | { readonly kind: 'found'; readonly schema: WriterSchema }
  /** The registry certainly has no usable schema under this id: its records are dead letters. */
  | { readonly kind: 'unknown'; readonly reason: string }
  /** No registry is set: the values stay raw, and are no dead letters. */
  | { readonly kind: 'no-registry' }

export interface TopicSchema {
  /** Negative, unlike a registry's, and the same wherever the schema is the same. */
  readonly id: number
  readonly schema: WriterSchema
}

export interface Formats {
  valueFormat(topic: Topic): ValueFormatSetting
  /** What `value.schema.*` names, if anything. Throws `unavailable` while it cannot be used. */
  topicSchema(topic: Topic): Promise<TopicSchema | undefined>
  /** Cached. Throws `unavailable` while the registry is down or refuses us. */
  resolve(schemaId: SchemaId): Promise<Resolution>
  /** A subject's latest version, not cached. Throws as `resolve` does. */
  latest(subject: string): Promise<Resolution>
  /** Throws `unavailable` if a registry is set, and is down or refuses us. */
  checkRegistry(): Promise<void>
}
export const Formats = service<Formats>('formats')
