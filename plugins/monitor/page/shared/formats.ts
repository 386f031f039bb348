// Writes figures for people. One that is not known becomes a dash.
type Figure = number | null | undefined

export const UNKNOWN = '–'

const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 })
const SHORT = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 })
const DOLLARS = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' })
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB']
const TIME_UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const

function known(write: (value: number) => string): (value: Figure) => string {
  return (value) => (typeof value === 'number' && Number.isFinite(value) ? write(value) : UNKNOWN)
}

function short(value: number): string {
  return (Math.abs(value) >= 100 ? WHOLE : SHORT).format(Math.round(value * 100) / 100)
}

export const formatCount = known((count) => WHOLE.format(count))

export const formatNumber = known(short)

export const formatRate = known((perSecond) => `${short(perSecond)}/s`)

export const formatPercent = known((share) => `${WHOLE.format(share * 100)}%`)

export const formatBytes = known((bytes) => {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1)
  return `${short(bytes / 1024 ** power)} ${BYTE_UNITS[power]}`
})

export const formatByteRate = known((perSecond) => `${formatBytes(perSecond)}/s`)

/** Takes milliseconds. */
export const formatDuration = known((ms) => {
  const [unit, unitMs] = TIME_UNITS.find(([, size]) => ms >= size) ?? ['ms', 1]
  const amount = ms / unitMs
  return ms === 0
    ? '0 s'
    : `${amount < 10 ? Number(amount.toFixed(1)) : short(Math.round(amount))} ${unit}`
})

export const formatMoney = known((dollars) =>
  dollars > 0 && dollars < 0.005 ? '<$0.01' : DOLLARS.format(dollars),
)

/** Takes milliseconds since 1970, and writes the browser's time as `2025-03-01 14:05:09`. */
export const formatTime = known((ms) => {
  const date = new Date(ms)
  return Number.isNaN(date.getTime()) ? String(ms) : date.toLocaleString('sv-SE')
})

/** `1 topic`, `2,000 topics`. */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`
}
