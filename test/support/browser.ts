// Opens the dashboard in a real, headless Chromium.
import { join } from 'node:path'
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core'
import { findChromium } from './chromium.ts'
import { atEnd } from './cleanup.ts'

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
]
const PATIENCE_MS = 30_000

export interface Tab {
  readonly page: Page
  /** Uncaught errors, breaches of the page's policy, alerts, and requests to other origins. */
  readonly faults: readonly string[]
}

let browser: Promise<Browser> | undefined

async function launch(): Promise<Browser> {
  const launched = await chromium.launch({ executablePath: findChromium(), args: FLAGS })
  atEnd(() => {
    browser = undefined
    return launched.close()
  })
  return launched
}

/** Opens a route such as `topics/orders` in a new profile, which goes when the test file ends. */
export async function openDashboard(
  { url }: { readonly url: string },
  route = '',
  options: BrowserContextOptions = {},
): Promise<Tab> {
  browser ??= launch()
  const page = await (await browser).newPage({ viewport: { width: 1360, height: 860 }, ...options })
  const faults: string[] = []
  page.setDefaultTimeout(PATIENCE_MS)
  page.on('pageerror', (error) => faults.push(String(error.stack)))
  page.on('console', (message) => {
    if (/Content.Security.Policy|Trusted/i.test(message.text())) faults.push(message.text())
  })
  page.on('dialog', (dialog) => {
    faults.push(`An alert said ${dialog.message()}`)
    void dialog.dismiss()
  })
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url())
  })
  await page.goto(`${url}/ui#/${route}`)
  return { page, faults }
}

/** Saves NAME-light.png and NAME-dark.png in the folder that SCREENSHOTS names, if it is set. */
export async function screenshot(page: Page, name: string): Promise<void> {
  const folder = process.env.SCREENSHOTS
  if (!folder) return
  await page.evaluate('scrollTo(0, 0)')
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme })
    await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), fullPage: true })
  }
}
