// How a topic's configs divide between Kafka and Icebridge, and how a change applies to them.
import { flag, parseSetting, type Settings, type SettingTexts } from '../../runtime/settings.ts'
import { IcebridgeError } from '../../schemas/errors.ts'

export const DISKLESS_KEY = 'diskless.enable'
export const DISKLESS_KEYS = [DISKLESS_KEY, 'ursa.storage.enable']
export const DISKLESS_FLAG = flag('Whether the records are kept in object storage.', false)
export const EditOperation = { SET: 0, DELETE: 1, APPEND: 2, SUBTRACT: 3 } as const

/** Without an operation it sets the value. */
export interface Edit {
  readonly name: string
  readonly value: string | null
  readonly configOperation?: number
}

export type Declared = Settings<Record<string, unknown>>

export function isSwitch({ name }: Edit): boolean {
  return DISKLESS_KEYS.includes(name)
}

/** What the edits say of `diskless.enable` and its alias, if anything. */
export function wantsDiskless(edits: readonly Edit[]): boolean | undefined {
  const wishes = edits.filter(isSwitch).map(({ name, value, configOperation }) => {
    const text = configOperation === EditOperation.DELETE ? undefined : (value ?? undefined)
    return parseSetting(name, DISKLESS_FLAG, text)
  })
  if (new Set(wishes).size <= 1) return wishes[0]
  throw new IcebridgeError('invalid', `${DISKLESS_KEYS.join(' and ')} disagree. Set only one.`)
}

export function kafkasOwn(edits: readonly Edit[], declared: Declared): Edit[] {
  return edits.filter((edit) => !isSwitch(edit) && !Object.hasOwn(declared, edit.name))
}

/** The settings after the edits. `defaults` is what a list starts from, as in Kafka. */
export function applyEdits(
  settings: SettingTexts,
  defaults: SettingTexts,
  edits: readonly Edit[],
): SettingTexts {
  const result = new Map(Object.entries(settings))
  for (const { name, value, configOperation = EditOperation.SET } of edits) {
    if (DISKLESS_KEYS.includes(name)) continue
    const before = result.get(name) ?? defaults[name]
    const after = edited(name, before, configOperation, value)
    if (after === null) result.delete(name)
    else result.set(name, after)
  }
  return Object.fromEntries(result)
}

function edited(
  name: string,
  before: string | undefined,
  operation: number,
  value: string | null,
): string | null {
  switch (operation) {
    case EditOperation.SET:
      return value?.trim() ?? null
    case EditOperation.DELETE:
      return null
    case EditOperation.APPEND:
      return [...new Set([...itemsOf(before), ...itemsOf(value)])].join(',')
    case EditOperation.SUBTRACT:
      return itemsOf(before)
        .filter((item) => !itemsOf(value).includes(item))
        .join(',')
    default:
      throw new IcebridgeError('invalid', `Operation ${operation} on ${name} is unknown.`)
  }
}

export function itemsOf(list: string | null | undefined): string[] {
  return (list ?? '')
    .split(',')
    .map((item) => item.trim())
    .filter((item) => item !== '')
}

/** What `Topics.configure` needs to get from one to the other. */
export function changesBetween(
  before: SettingTexts,
  after: SettingTexts,
): Record<string, string | null> {
  const keys = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key])
  return Object.fromEntries(keys.map((key) => [key, after[key] ?? null]))
}
