// Reads the environment variables that size a run.

export function wholeNumberIn(variable: string, fallback: number): number {
  const text = process.env[variable]?.trim() || String(fallback)
  if (/^\d{1,15}$/.test(text)) return Number(text)
  throw new Error(`${variable} must be a whole number, not "${text}".`)
}
