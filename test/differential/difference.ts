// Questions about a difference, for the table of allowed ones.
import type { Difference, Pair } from './compare.ts'
import { type Fields, isFields } from './normalise.ts'

/** The two answers for the partition that the difference is in. */
export function partitionOf({ within }: Difference): Pair<Fields> {
  const found = within.findLast(({ reference }) => 'errorCode' in reference)
  return found ?? { reference: {}, candidate: {} }
}

/** Whether it is in that step's answer, at or below one of these fields. */
export function isAt({ step, path }: Difference, name: string, ...fields: string[]): boolean {
  return step.name === name && path.split('.').some((field) => fields.includes(field))
}

export function argsOf({ step }: Difference): Fields {
  return { ...step.args }
}

/** Every structure in the value, at any depth, that has the field. */
export function having(field: string, value: unknown): Fields[] {
  if (!isFields(value) || Buffer.isBuffer(value)) return []
  const inner = Object.values(value).flatMap((one) => having(field, one))
  return field in value ? [value, ...inner] : inner
}

/** Whether the reference's answer has such a value, for any partition. */
export function referenceHas(
  one: Difference,
  field: string,
  test: (value: unknown) => boolean,
): boolean {
  return having(field, one.within[0]?.reference).some((fields) => test(fields[field]))
}
