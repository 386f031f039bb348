// The topic settings that say how values are read.
import { choice, integer, optional, text, type ValuesOf } from '../../runtime/settings.ts'
import { IcebridgeError } from '../../schemas/errors.ts'
import { VALUE_FORMATS } from '../../schemas/values/framing.ts'

/** Older versions of DescribeConfigs cannot carry a longer value. */
export const MAX_INLINE_SCHEMA_BYTES = 32_000

export const topicSettings = {
  'value.format': choice(
    'How values become columns. `auto` uses the registry for a value that names a schema.',
    VALUE_FORMATS,
    'auto',
  ),
  'value.schema.avro': optional(
    text('For Avro values with no registry prefix: their schema itself, as JSON.'),
  ),
  'value.schema.file': optional(
    text('For values with no registry prefix: their `.avsc` or `.proto` in `schema.files.dir`.'),
  ),
  'value.schema.subject': optional(
    text('For values with no registry prefix: their subject in the Schema Registry.'),
  ),
  'value.schema.version': optional(
    integer("The subject's version. Unset, the latest.", undefined, { min: 1, max: 2 ** 31 - 1 }),
  ),
  'value.schema.message': optional(
    text('The Protobuf message that the values are. Unset, the one that no other uses.'),
  ),
}
export type TopicSettings = ValuesOf<typeof topicSettings>

export function checkCombination(settings: TopicSettings): void {
  const problem = problemWith(settings)
  if (problem !== undefined) throw new IcebridgeError('invalid', problem)
}

function problemWith(settings: TopicSettings): string | undefined {
  const [file, subject] = [settings['value.schema.file'], settings['value.schema.subject']]
  if (file && subject) return 'Set value.schema.file or value.schema.subject, not both.'
  const inline = settings['value.schema.avro']
  if (inline && (file || subject)) {
    return 'value.schema.avro is the schema itself, so set no value.schema.file or value.schema.subject.'
  }
  if (inline && Buffer.byteLength(inline) > MAX_INLINE_SCHEMA_BYTES) {
    return `value.schema.avro may have ${MAX_INLINE_SCHEMA_BYTES} bytes. Use value.schema.file for a larger schema.`
  }
  if (settings['value.schema.version'] && !subject) {
    return 'value.schema.version needs value.schema.subject.'
  }
  if (settings['value.schema.message'] && !file && !subject) {
    return 'value.schema.message needs value.schema.file or value.schema.subject.'
  }
  if ((inline || file || subject) && settings['value.format'] !== 'auto') {
    return 'value.schema.* says how values are read, so leave value.format at auto.'
  }
  return undefined
}
