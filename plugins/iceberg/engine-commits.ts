// Reads a commit that an engine sent for a copy table. A malformed one must not reach the table's
// metadata, which nobody could read afterwards.
import type { Requirement } from '../../schemas/iceberg/requirements.ts'
import type { Update } from '../../schemas/iceberg/updates.ts'
import { liesWithin } from './confinement.ts'
import type { Commit } from './service.ts'
import { isObject, malformed, objectsAt, parseBody } from './tag-commits.ts'

type Check = (value: unknown) => boolean

const isText: Check = (value) => typeof value === 'string'
const isLong: Check = (value) => typeof value === 'bigint'
const isInt: Check = Number.isInteger
const listOf =
  (isItem: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(isItem)
const having =
  (fields: Readonly<Record<string, Check>>): Check =>
  (value) =>
    isObject(value) && Object.entries(fields).every(([key, check]) => check(value[key]))
const isProperties: Check = (value) => isObject(value) && Object.values(value).every(isText)

const isType: Check = (type) =>
  isText(type) ||
  having({ fields: listOf(having({ id: isInt, name: isText, type: isType })) })(type) ||
  having({ 'element-id': isInt, element: isType })(type) ||
  having({ 'key-id': isInt, key: isType, 'value-id': isInt, value: isType })(type)

const TERM = { transform: isText, 'source-id': isInt }
const OF_SNAPSHOT = { 'snapshot-id': isLong }
const STATISTICS = { ...OF_SNAPSHOT, 'statistics-path': isText }
const SNAPSHOT = {
  ...OF_SNAPSHOT,
  'sequence-number': isLong,
  'timestamp-ms': isInt,
  'manifest-list': isText,
  summary: isProperties,
}

/** Without `set-location`: a recovery looks for the table where it was created. */
const SHAPES: Readonly<Record<Exclude<Update['action'], 'set-location'>, Record<string, Check>>> = {
  'add-schema': { schema: (schema) => having({ fields: Array.isArray })(schema) && isType(schema) },
  'set-current-schema': { 'schema-id': isInt },
  'remove-schemas': { 'schema-ids': listOf(isInt) },
  'add-spec': {
    spec: having({ fields: listOf(having({ ...TERM, name: isText, 'field-id': isInt })) }),
  },
  'set-default-spec': { 'spec-id': isInt },
  'remove-partition-specs': { 'spec-ids': listOf(isInt) },
  'add-sort-order': { 'sort-order': having({ fields: listOf(having(TERM)) }) },
  'set-default-sort-order': { 'sort-order-id': isInt },
  'add-snapshot': { snapshot: having(SNAPSHOT) },
  'set-snapshot-ref': {
    ...OF_SNAPSHOT,
    'ref-name': isText,
    type: (type) => type === 'branch' || type === 'tag',
  },
  'remove-snapshot-ref': { 'ref-name': isText },
  'remove-snapshots': { 'snapshot-ids': listOf(isLong) },
  'set-properties': { updates: isProperties },
  'remove-properties': { removals: listOf(isText) },
  'set-statistics': { statistics: having(STATISTICS) },
  'remove-statistics': OF_SNAPSHOT,
  'set-partition-statistics': { 'partition-statistics': having(STATISTICS) },
  'remove-partition-statistics': OF_SNAPSHOT,
}

export function parseEngineCommit(text: string, location: string): Commit {
  const body = parseBody(text)
  const updates = objectsAt(body, 'updates')
  for (const update of updates) {
    const [, shape] = Object.entries(SHAPES).find(([action]) => action === update.action) ?? []
    if (shape === undefined) throw malformed(`this catalog takes no "${update.action}"`)
    const [key] = Object.entries(shape).find(([key, check]) => !check(update[key])) ?? []
    if (key !== undefined) throw malformed(`"${key}" of "${update.action}" is absent or wrong`)
  }
  for (const update of updates as Update[]) {
    if (
      update.action === 'add-snapshot' &&
      !liesWithin(location, update.snapshot['manifest-list'])
    ) {
      throw malformed(`its "manifest-list" must lie under the table's location, ${location}`)
    }
  }
  const requirements = objectsAt(body, 'requirements') as Requirement[]
  return { requirements, updates: updates as Update[] }
}
