// Finds the browser, without loading the library that drives it.
import { findProgram } from '../../plugins/demo/programs.ts'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']

export function findChromium(): string | undefined {
  return NAMES.map((name) => findProgram(name)).find((path) => path !== undefined)
}

export function chromiumProblem(): string | undefined {
  if (findChromium() !== undefined) return undefined
  return 'Chromium is not on the PATH: sudo apt-get install chromium, or brew install chromium'
}
