// The dashboard behind the worker's HTTP logins, in a real browser.
import type { Page } from 'playwright-core'
import { describe, expect, test, vi } from 'vitest'
import { openDashboard, screenshot } from '../support/browser.ts'
import { createTopic } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { startWorker } from '../support/worker.ts'

vi.setConfig({ testTimeout: 120_000 })

const ADMIN_TOKEN = 'admin-0123456789abcdef'
const READER_TOKEN = 'reader-0123456789abcdef'
const PASSWORD = 'pässwörd'

async function signIn(page: Page, secret: string): Promise<void> {
  await page.getByLabel('Token or password').fill(secret)
  await page.keyboard.press('Enter')
}

describe.skipIf(lacks('chromium'))('the dashboard', () => {
  test('asks for a token, and shows a read-only one no actions and no records', async () => {
    const worker = await startWorker({
      'rest.auth.admin.tokens': ADMIN_TOKEN,
      'rest.auth.readonly.tokens': READER_TOKEN,
    })
    await createTopic(worker, 'orders')
    for (const path of ['/monitor/overview', '/monitor/session', '/ui/other', '/ui/..%2Ftopics']) {
      expect((await fetch(worker.url + path)).status, path).toBe(401)
    }
    const { page, faults } = await openDashboard(worker, 'connectors')
    await signIn(page, 'wrong €')
    await page.getByText('needs a valid token').waitFor()
    await screenshot(page, 'sign-in')

    await signIn(page, ` ${READER_TOKEN} `)
    await page.getByText('icebridge-compactor').waitFor()
    expect(await page.locator('tbody').getByRole('button').count()).toBe(0)
    await page.getByRole('link', { name: 'SQL' }).click()
    await page.getByText("needs an admin's login").waitFor()
    await page.getByRole('link', { name: 'Topics' }).click()
    await page.getByRole('link', { name: 'orders' }).click()
    await page.reload()
    await page.getByRole('heading', { name: 'Schema' }).waitFor()
    const guarded = page.getByRole('button', { name: /records|letters|verify|migrate|roll/i })
    expect(await guarded.count()).toBe(0)

    await page.getByRole('button', { name: 'Sign out' }).click()
    expect(await page.evaluate('sessionStorage.length + localStorage.length')).toBe(0)
    await signIn(page, ADMIN_TOKEN)
    await guarded.first().waitFor()
    expect(faults).toEqual([])
    await worker.kill()
    await page.getByText('Nothing below is current').waitFor()
  })

  test("takes a password from the browser's own prompt, or from its form", async () => {
    const worker = await startWorker({ 'rest.auth.admin.users': `ada:${PASSWORD}` })
    const httpCredentials = { username: 'ada', password: PASSWORD }
    const prompted = await openDashboard(worker, 'workers', { httpCredentials })
    await prompted.page.getByText('this one').waitFor()

    // With a wrong password, the driver dismisses the prompt as a person would.
    const wrong = { httpCredentials: { ...httpCredentials, password: 'wrong' } }
    const { page } = await openDashboard(worker, 'workers', wrong)
    await page.getByLabel('User').fill('ada')
    await signIn(page, PASSWORD)
    await page.getByText('this one').waitFor()
  })
})
