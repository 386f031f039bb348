// Reads the environment variables that size a run.

export function wholeNumberIn(variable: string, fallback: number, least = 0): number {
  const text = process.env[variable]?.trim() || String(fallback)
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text)
  throw new Error(`${variable} must be a whole number from ${least}, not "${text}".`)
}
