// The dashboard's pages in a real browser, on a standalone worker.
import { createHash } from 'node:crypto'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Kafka, logLevel, type Message } from 'kafkajs'
import type { Locator, Page } from 'playwright-core'
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest'
import { openDashboard, screenshot, type Tab } from '../support/browser.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { connectClient } from '../support/connect.ts'
import { eventually } from '../support/eventually.ts'
import { administer, createTopic } from '../support/kafka.ts'
import { lacks } from '../support/needs.ts'
import { type LocalRegistry, startRegistry } from '../support/registry.ts'
import { startWorker, type Worker } from '../support/worker.ts'

vi.setConfig({ testTimeout: 600_000, hookTimeout: 120_000 })

/** Markup that would leave an element of the class `planted`, and open an alert. */
const html = (label: string): string => `<img class=planted src=x onerror=alert(1)>${label}`

const FAILING_PLUGIN = `export default {
  kind: 'connector', name: 'Failing', type: 'source', config: {}, needs: {},
  async *plan() { throw new Error(${JSON.stringify(html('trace'))}) },
  async run() {},
}`

describe.skipIf(lacks('chromium'))('the dashboard', () => {
  let worker: Worker
  let registry: LocalRegistry
  let tab: Tab | undefined

  beforeAll(async () => {
    const plugin = join(await scratchFolder(), 'failing.mjs')
    await writeFile(plugin, FAILING_PLUGIN)
    registry = await startRegistry()
    worker = await startWorker({
      'wal.flush.ms': 10,
      'compactor.interval.ms': 250,
      'schema.registry.url': registry.url,
      'plugin.path': plugin,
    })
  })

  afterEach(async () => {
    if (tab === undefined) return
    const { page, faults } = tab
    tab = undefined
    const planted = await page.locator('.planted').count()
    await page.close()
    expect({ planted, faults }).toEqual({ planted: 0, faults: [] })
  })

  async function open(route: string): Promise<Page> {
    tab = await openDashboard(worker, route)
    return tab.page
  }

  async function send(topic: string, messages: Message[]): Promise<void> {
    const kafka = new Kafka({ brokers: [worker.bootstrapServers], logLevel: logLevel.NOTHING })
    const producer = kafka.producer()
    await producer.connect()
    await producer.send({ topic, messages }).finally(() => producer.disconnect())
  }

  const shows = (place: Locator, text: string): Promise<void> =>
    eventually(async () => expect((await place.allTextContents()).join('\n')).toContain(text))

  const hasFocus = async (target: Locator): Promise<boolean> =>
    (await target.and(target.page().locator(':focus')).count()) > 0

  async function pressByKeyboard(target: Locator): Promise<void> {
    const { keyboard } = target.page()
    await target.waitFor()
    for (let presses = 0; !(await hasFocus(target)); presses++) {
      expect(presses).toBeLessThan(25)
      await keyboard.press('Tab')
    }
    await keyboard.press('Enter')
  }

  async function runSql(page: Page, sql: string): Promise<void> {
    await page.getByLabel('Statements').fill(sql)
    await page.keyboard.press('Control+Enter')
  }

  test('is served under a strict policy, with the licences of its libraries', async () => {
    const bare = await fetch(`${worker.url}/ui`, { redirect: 'manual' })
    expect(bare.headers.get('location')).toBe('ui/')
    const policy = (await fetch(`${worker.url}/ui/`)).headers.get('content-security-policy')
    expect(policy).toContain("default-src 'none'")
    expect(policy).not.toContain('unsafe')
    const licences = await (await fetch(`${worker.url}/ui/licenses.txt`)).text()
    for (const library of ['preact', 'uplot', 'lossless-json']) expect(licences).toContain(library)
    expect((await fetch(`${worker.url}/ui/part.js`)).status).toBe(404)
  })

  test('has every page within reach of the keyboard, while it is empty', async () => {
    const page = await open('')
    await shows(page.locator('main'), 'No topics yet')
    await screenshot(page, 'topics-empty')
    const pages = { Connectors: 'icebridge-compactor', Workers: 'this one', SQL: 'Ctrl-Enter' }
    for (const [name, text] of Object.entries(pages)) {
      await pressByKeyboard(page.getByRole('link', { name }))
      await shows(page.locator('main'), text)
      expect(await page.title()).toBe(`${name} · Icebridge`)
      await screenshot(page, `${name.toLowerCase()}-empty`)
    }
    await page.goto(`${worker.url}/ui/#/nowhere/%`)
    await shows(page.locator('main'), 'There is no such page.')
  })

  test('keeps markup in records, schemas and dead letters as text', async () => {
    const properties = { [html('field')]: { type: 'string', description: html('doc') } }
    const schema = JSON.stringify({ type: 'object', properties })
    registry.register('orders-value', { schemaType: 'JSON', schema })
    registry.register('broken-value', { schema: JSON.stringify({ type: html('type') }) })
    const framed = (schemaId: number, value: unknown): Buffer =>
      Buffer.concat([Buffer.of(0, 0, 0, 0, schemaId), Buffer.from(JSON.stringify(value))])
    await createTopic(worker, 'orders')
    await send('orders', [
      {
        key: html('key'),
        value: framed(1, { [html('field')]: html('value') }),
        headers: { [html('header')]: html('header value') },
      },
      { value: framed(2, {}) },
    ])
    await eventually(async () =>
      expect(await worker.get('/topics/orders')).toMatchObject({ table_rows: 2, dead_letters: 1 }),
    )

    const page = await open('topics')
    await pressByKeyboard(page.getByRole('link', { name: 'orders' }))
    await shows(page.getByRole('table', { name: 'Schema' }), html('field'))
    await page.getByRole('button', { name: 'Show latest records' }).click()
    for (const label of ['key', 'value', 'header', 'header value']) {
      await shows(page.getByRole('table', { name: 'Latest records' }), html(label))
    }
    await page.getByRole('button', { name: 'Show dead letters' }).click()
    const letters = page.getByRole('table', { name: 'Dead letters' })
    await shows(letters.locator('.bad'), html('type'))
    await screenshot(page, 'topic-markup')
  })

  test('runs SQL, with exact numbers and with markup as text', async () => {
    const page = await open('sql')
    const result = page.getByRole('table', { name: 'Result' })
    await runSql(
      page,
      `SELECT 9007199254740993 AS big, '${html('cell')}' AS "${html('title')}", CAST(NULL AS INT) AS absent FROM orders`,
    )
    for (const text of ['9007199254740993', html('cell'), html('title'), 'NULL']) {
      await shows(result, text)
    }
    await screenshot(page, 'sql-result')
    await runSql(page, `SELECT *\n  FROM "${html('table')}"`)
    await shows(page.getByRole('alert'), 'Line 2, column 8')
    await shows(page.getByRole('alert').locator('.value'), html('table'))
    expect(await result.count()).toBe(0)
    await screenshot(page, 'sql-mistake')
  })

  test('cancels a statement by hanging up', async () => {
    const page = await open('sql')
    await page.route('**/sql', () => {})
    await Promise.all([page.waitForRequest('**/sql'), runSql(page, 'SHOW QUERIES')])
    const hungUp = page.waitForEvent('requestfailed', (request) => request.url().endsWith('/sql'))
    await pressByKeyboard(page.getByRole('button', { name: 'Cancel' }))
    await hungUp
    await shows(page.getByRole('alert'), 'Cancelled.')
  })

  test('shows and restarts a failed connector whose name and trace are markup', async () => {
    const name = html('name?#%')
    const config = { 'connector.class': 'Failing' }
    await connectClient(worker).expectStatus(201, 'POST', '/connectors', { name, config })
    const page = await open('connectors')
    const first = page.locator('tbody tr').first()
    await shows(first, name)
    await shows(first, html('trace'))
    await page.locator('summary').first().click()
    await screenshot(page, 'connectors-busy')
    await first.getByRole('button', { name: 'Restart' }).click()
    await shows(page.getByRole('dialog'), name)
    const answer = page.waitForResponse((response) => response.request().method() === 'POST')
    await page.getByRole('dialog').getByRole('button', { name: 'Restart' }).click()
    expect((await answer).status()).toBe(202)
  })

  test('pauses the compactor by keyboard once confirmed, and shows the alarm until it resumes', async () => {
    const { shows: hasStates, get } = connectClient(worker)
    const page = await open('connectors')
    const button = (verb: string): Locator =>
      page.getByRole('button', { name: `${verb} icebridge-compactor` })
    const confirming = page.getByRole('dialog').locator('[type=submit]')
    await pressByKeyboard(button('Pause'))
    await confirming.waitFor()
    await screenshot(page, 'dialog')
    await page.keyboard.press('Escape')
    await eventually(async () => expect(await hasFocus(button('Pause'))).toBe(true))
    const { connector, tasks } = await get('/connectors/icebridge-compactor/status')
    expect(connector.state).toBe('RUNNING')

    await page.keyboard.press('Enter')
    await pressByKeyboard(confirming)
    await hasStates('icebridge-compactor', 'PAUSED', ...tasks.map(() => 'PAUSED'))
    await eventually(async () => expect(await hasFocus(button('Resume'))).toBe(true))

    for (const topic of ['payments', 'clicks']) {
      await createTopic(worker, topic)
      await send(topic, [{ value: 'waits' }])
    }
    await page.getByRole('link', { name: 'Topics' }).click()
    const alarms = page.getByRole('region', { name: 'Alarms' })
    await shows(alarms, 'compactor-stoppedon 2 topics')
    await screenshot(page, 'topics-alarms')
    await alarms.getByRole('button', { name: 'List them' }).first().click()
    await eventually(async () =>
      expect(await page.locator('tbody a').allTextContents()).toEqual(['clicks', 'payments']),
    )

    await page.getByRole('link', { name: 'Connectors' }).click()
    await button('Resume').click()
    await confirming.click()
    await page.getByRole('link', { name: 'Topics' }).click()
    await shows(page.locator('main'), 'No alarms')
  })

  test('keeps the focus on a row that moves, and asks nothing while hidden', async () => {
    const page = await open('topics')
    await page.getByRole('button', { name: 'Stored' }).click()
    const last = await page.locator('tbody a').last().innerText()
    const link = page.getByRole('link', { name: last })
    await link.focus()
    const incompressible = createHash('shake256', { outputLength: 60_000 }).digest()
    await send(last, [{ value: incompressible }])
    await shows(page.locator('tbody a').first(), last)
    expect(await hasFocus(link)).toBe(true)

    const setHidden = (isHidden: boolean): Promise<unknown> =>
      page.evaluate(`Object.defineProperty(document, 'hidden', { value: ${isHidden}, configurable: true })
        document.dispatchEvent(new Event('visibilitychange'))`)
    await page.clock.install()
    await page.reload()
    await link.waitFor()
    await setHidden(true)
    await page.evaluate(
      `{ const real = fetch; asked = 0; fetch = (...all) => (asked++, real(...all)) }`,
    )
    await page.clock.runFor(60_000)
    expect(await page.evaluate('asked')).toBe(0)
    await setHidden(false)
    expect(await page.evaluate('asked')).toBeGreaterThan(0)
  })

  test('says so while the worker is lost', async () => {
    const page = await open('topics')
    await shows(page.locator('main'), 'orders')
    await page.context().setOffline(true)
    await shows(page.getByRole('alert'), 'The worker does not answer. Nothing below is current.')
    await screenshot(page, 'lost')
    await page.context().setOffline(false)
    await page.locator('.banner').waitFor({ state: 'detached' })
  })

  test('pages, sorts and filters 2,000 topics', async () => {
    const names = Array.from({ length: 2000 }, (_, index) => `many-${index}`)
    await administer(worker, async (admin) => {
      for (let first = 0; first < names.length; first += 100) {
        const topics = names.slice(first, first + 100).map((topic) => ({ topic, numPartitions: 1 }))
        await admin.createTopics({ topics, timeout: 300_000, waitForLeaders: false })
      }
    })
    const page = await open('topics')
    const links = page.locator('tbody a')
    await page.getByLabel('Filter by name').fill(' MANY-')
    await shows(page.locator('.pager'), '1–50 of 2,000')
    expect(await links.count()).toBe(50)
    await pressByKeyboard(page.getByRole('button', { name: 'Next' }))
    await shows(page.locator('.pager'), '51–100 of 2,000')
    await pressByKeyboard(page.getByRole('button', { name: 'Topic', exact: true }))
    await page.keyboard.press('Enter')
    await shows(links.first(), 'many-1999')
    await page.getByRole('button', { name: 'Next' }).click()
    await shows(links.first(), 'many-1949')
    await screenshot(page, 'topics-many')
    await page.getByLabel('Filter by name').fill('many-1')
    await shows(page.locator('.pager'), '1–50 of 1,111')
    await page.getByLabel('Filter by phase').selectOption('classic')
    await shows(page.locator('main'), 'No topic matches the filter.')
  })
})
