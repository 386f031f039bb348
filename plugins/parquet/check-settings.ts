// The topic settings that hold data checks.
import { custom, integer, optional, type ValuesOf } from '../../runtime/settings.ts'
import {
  type Checks,
  parsePath,
  parsePatterns,
  parseRanges,
  parseRequired,
} from '../../schemas/checks/rules.ts'
import { IcebridgeError } from '../../schemas/errors.ts'

export const checkSettings = {
  'checks.required': optional(
    custom(
      'Fields that every record must have, as in `id, customer.email`.',
      parseRequired,
      undefined,
      'LIST',
    ),
  ),
  'checks.ranges': optional(
    custom('Bounds for numbers, as in `amount=0..1000, qty=1..`.', parseRanges, undefined, 'LIST'),
  ),
  'checks.patterns': optional(
    custom('RE2 patterns that fields must match, as in `sku=/[A-Z]{2,4}/`.', parsePatterns),
  ),
  'checks.time.field': optional(custom("The field that holds a record's event time.", parsePath)),
  'checks.lateness.max.ms': optional(
    integer("How far a record's timestamp may lie after its `checks.time.field`."),
  ),
}
type CheckSettings = ValuesOf<typeof checkSettings>

export function refuseIncomplete(settings: CheckSettings): void {
  if (settings['checks.lateness.max.ms'] === undefined || settings['checks.time.field']) return
  const message = "checks.lateness.max.ms needs checks.time.field: name the event time's field."
  throw new IcebridgeError('invalid', message)
}

/** Nothing for a topic without checks. */
export function checksIn(settings: CheckSettings): Checks | undefined {
  const {
    'checks.required': required = [],
    'checks.ranges': ranges = [],
    'checks.patterns': patterns = [],
    'checks.time.field': path,
    'checks.lateness.max.ms': maxMs,
  } = settings
  const lateness = path && maxMs !== undefined ? { path, maxMs } : undefined
  const hasAny = lateness !== undefined || required.length + ranges.length + patterns.length > 0
  return hasAny ? { required, ranges, patterns, lateness } : undefined
}
