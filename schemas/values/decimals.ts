// Decimals of any size as exact text, and as big-endian two's complement.

export interface Decimal {
  readonly unscaled: bigint
  readonly scale: number
}

/** Turning a number into digits takes more than linear time. */
export const MAX_UNSCALED_BYTES = 1024
/** Past this scale the zeros are not spelled out. */
const MAX_PLAIN_SCALE = 200

/** Keeps the scale too: 1.50 is not 1.5. */
export function decimalText({ unscaled, scale }: Decimal): string {
  if (scale === 0) return String(unscaled)
  if (scale < 0) return `${unscaled}E+${-scale}`
  if (scale > MAX_PLAIN_SCALE) return `${unscaled}E-${scale}`
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0')
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

/** Reads what `decimalText` wrote. */
export function parseDecimal(text: string): Decimal {
  const [mantissa = '', exponent = '0'] = text.split('E')
  const [whole = '', fraction = ''] = mantissa.split('.')
  return { unscaled: BigInt(whole + fraction), scale: fraction.length - Number(exponent) }
}

export function fromTwosComplement(bytes: Buffer, start: number, end: number): bigint {
  return BigInt.asIntN((end - start) * 8, BigInt(`0x0${bytes.toString('hex', start, end)}`))
}

/** As short as it can be, unless a size is given. */
export function toTwosComplement(value: bigint, sizeBytes?: number): Buffer {
  const magnitude = value < 0n ? ~value : value
  const size = sizeBytes ?? (magnitude.toString(2).length >> 3) + 1
  const hex = BigInt.asUintN(size * 8, value).toString(16)
  return Buffer.from(hex.padStart(size * 2, '0'), 'hex')
}

/** Whether the first byte only repeats the sign of the second. */
export function hasSignPadding(bytes: Uint8Array, start: number, end: number): boolean {
  return end - start > 1 && bytes[start] === ((bytes[start + 1] ?? 0) >= 0x80 ? 0xff : 0)
}
