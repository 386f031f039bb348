// Topics are migrated, verified, rolled back and finalized from the page, under live traffic.
import type { Locator, Page } from 'playwright-core'
import { beforeAll, describe, expect, test } from 'vitest'
import { readTopic, startConsumer } from '../drivers/consumer.ts'
import { startProducer } from '../drivers/producer.ts'
import { avroOrders } from '../drivers/records.ts'
import { openDashboard, screenshot } from '../support/browser.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic, type LocalKafka, startKafka } from '../support/kafka.ts'
import { allProgress, BRISK, expectLog, expectUndisturbed, statusOf } from '../support/migration.ts'
import { lacks } from '../support/needs.ts'
import { type LocalRegistry, startRegistry } from '../support/registry.ts'
import { startWorker, type Worker } from '../support/worker.ts'
import { expectSameInKafka, PATIENCE_MS } from './rollback-rig.ts'

const LONG = { timeout: PATIENCE_MS }

function button(within: Page | Locator, name: string): Locator {
  return within.getByRole('button', { name, exact: true })
}

function untilText(within: Locator, text: string): Promise<void> {
  return eventually(async () => expect(await within.innerText()).toContain(text))
}

function untilOffered(page: Page, labels: readonly string[]): Promise<void> {
  const buttons = page.locator('.heading > .actions > button')
  return eventually(async () => expect(await buttons.allInnerTexts()).toEqual(labels))
}

async function ask(page: Page, label: string, warning: string): Promise<Locator> {
  await button(page, label).click()
  const dialog = page.getByRole('dialog')
  await untilText(dialog, warning)
  return dialog
}

/** Backs out twice, which must ask for no change, and then confirms. */
async function act(page: Page, label: string, warning: string, outcome: string): Promise<void> {
  const changes: string[] = []
  page.on('request', (request) => {
    if (request.method() !== 'GET' && !request.postDataJSON()?.dry_run) changes.push(request.url())
  })
  await button(await ask(page, label, warning), 'Cancel').click()
  await (await ask(page, label, warning)).press('Escape')
  const dialog = await ask(page, label, warning)
  expect(changes).toEqual([])
  await screenshot(page, `topic-dialog-${label.replace(' ', '-')}`)
  await button(dialog, label).click()
  await untilText(page.getByRole('main'), outcome)
  expect(changes).toHaveLength(1)
}

describe.skipIf(lacks('kafka', 'python', 'chromium'))("a topic's page", () => {
  let kafka: LocalKafka
  let registry: LocalRegistry
  let worker: Worker

  beforeAll(async () => {
    kafka = await startKafka()
    registry = await startRegistry()
    worker = await startWorker({
      ...BRISK,
      'cutover.timeout.ms': 60_000,
      'monitor.interval.ms': 1000,
      'bootstrap.servers': kafka.bootstrapServers,
      'schema.registry.url': registry.url,
    })
  })

  async function startScene(topic: string) {
    await createTopic(kafka, topic, { partitions: 3 })
    const client = 'librdkafka'
    const group = `${topic}-billing`
    const record = avroOrders(registry, topic)
    const consumers = [await startConsumer(worker, { topics: [topic], client, group })]
    const producers = [await startProducer(worker, { topic, client, record, recordsPerSecond: 40 })]
    await allProgress(producers)
    const { page, faults } = await openDashboard(worker, `topics/${topic}`)
    const card = (name: string): Locator => page.getByRole('region', { name })
    const migrate = async (): Promise<void> => {
      await untilOffered(page, ['Migrate'])
      await act(page, 'Migrate', 'Nothing blocks the migration.', `${topic} is diskless.`)
      await untilOffered(page, ['Verify', 'Roll back', 'Finalize'])
      await allProgress(producers)
    }
    return { page, faults, card, producers, consumers, migrate }
  }

  test('plans, migrates, verifies and rolls back, unnoticed by clients', LONG, async () => {
    const { page, faults, card, producers, consumers, migrate } = await startScene('orders')
    await untilText(card('Consumer groups'), 'orders-billing')
    await button(page, 'Show migration plan').click()
    await untilText(card('Migration plan'), 'A month diskless')
    await screenshot(page, 'topic-classic')

    await migrate()
    await untilText(card('Schema'), 'placed_at')
    await untilText(card('Snapshots'), 'append')
    await card('Where the offsets live').locator('.offset-bar .in-parquet').first().waitFor()
    await card('Throughput').getByRole('img').waitFor()
    await button(page, 'Show latest records').click()
    await untilText(card('Latest records'), 'customer')
    await act(page, 'Verify', 'It changes nothing', 'Found no difference in orders.')
    await screenshot(page, 'topic-diskless')

    await act(page, 'Roll back', 'Kafka serves the topic again', 'orders is back on Kafka')
    await untilOffered(page, ['Migrate', 'Verify'])
    await allProgress(producers)
    expect((await statusOf(worker, 'orders')).phase).toBe('mirroring')

    await expectUndisturbed(producers, consumers)
    await expectSameInKafka(kafka, 'orders', await expectLog(worker, 'orders', producers))
    expect(faults).toEqual([])
    await page.close()
  })

  test('migrates and finalizes, and then offers no way back', LONG, async () => {
    const { page, faults, producers, consumers, migrate } = await startScene('payments')
    await migrate()
    // A second tab's dialog is overtaken, and must show the worker's refusal.
    const late = await openDashboard(worker, 'topics/payments')
    const overtaken = await ask(late.page, 'Roll back', 'Kafka serves the topic again')

    await act(page, 'Finalize', 'never be rolled back', 'payments is finalized')
    await untilOffered(page, ['Verify'])
    await button(overtaken, 'Roll back').click()
    await untilText(overtaken, 'Cannot roll payments back. It was finalized.')
    await allProgress(producers)

    await expectUndisturbed(producers, consumers)
    await expectLog(worker, 'payments', producers)
    expect(await readTopic(kafka, 'payments')).toEqual([])
    expect([...faults, ...late.faults]).toEqual([])
    await Promise.all([page.close(), late.page.close()])
  })

  test('refuses a migration that the plan blocks, with the reason', LONG, async () => {
    await createTopic(kafka, 'clicks', { configs: { 'unclean.leader.election.enable': 'true' } })
    const { page, faults } = await openDashboard(worker, 'topics/clicks')
    await untilText(page.getByRole('main'), 'No group has committed')
    await screenshot(page, 'topic-empty')
    await button(page, 'Show migration plan').click()
    await untilText(page.getByRole('region', { name: 'Migration plan' }), 'unclean-election')

    const dialog = await ask(page, 'Migrate', 'Set unclean.leader.election.enable=false.')
    expect(await button(dialog, 'Migrate').isEnabled()).toBe(false)
    await screenshot(page, 'topic-blocked')
    expect((await statusOf(worker, 'clicks')).phase).toBe('classic')
    expect(faults).toEqual([])
  })
})
