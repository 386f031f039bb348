// Decimal numbers of any size, for comparisons that never round.

const MAX_LENGTH = 200
const DECIMAL = /^([+-]?\d+)(?:\.(\d+))?(?:e([+-]?\d{1,3}))?$/i

/** `unscaled` divided by ten to the power of `scale`. */
export interface Decimal {
  readonly unscaled: bigint
  readonly scale: number
}

export function parseDecimal(text: string): Decimal | undefined {
  if (text.length > MAX_LENGTH) return undefined
  const [, whole, fraction = '', exponent = '0'] = DECIMAL.exec(text) ?? []
  if (whole === undefined) return undefined
  return { unscaled: BigInt(whole + fraction), scale: fraction.length - Number(exponent) }
}

export function compareDecimals(left: Decimal, right: Decimal): number {
  const scale = Math.max(left.scale, right.scale)
  return Number(unscaledAt(left, scale) - unscaledAt(right, scale))
}

function unscaledAt({ unscaled, scale }: Decimal, finerScale: number): bigint {
  return finerScale === scale ? unscaled : unscaled * 10n ** BigInt(finerScale - scale)
}
