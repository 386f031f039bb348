// `icebridge demo` on a machine that has nothing but Node.
import { readdir } from 'node:fs/promises'
import { expect, test } from 'vitest'
import { scratchFolder } from '../support/cleanup.ts'
import { icebridge } from '../support/worker.ts'

test('with no JDK, shows a diskless topic becoming a table, and says what to install', async () => {
  const [empty, temporary] = [await scratchFolder(), await scratchFolder()]
  const env = { PATH: empty, JAVA_HOME: undefined, XDG_CACHE_HOME: empty, TMPDIR: temporary }
  const { status, stdout, stderr } = await icebridge(['demo'], { env })
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
  expect(stdout).toMatch(/orders \(diskless\) +50,000 +50,000 +0 +0 +0/)
  expect(stdout).toMatch(/orders, from Parquet +50,000 +50,000 +0 +0 +0/)
  expect(stdout).toMatch(/Table rows +50,000 in kafka\.orders/)
  expect(stdout).toContain('needs a JDK (Java 17 or later) and Maven')
  expect(stdout).toContain('apt-get install default-jdk-headless maven')
  expect(await readdir(temporary)).toEqual([])
})

test('refuses to be standalone in front of a Kafka', async () => {
  const args = ['demo', '--standalone', '--bootstrap-server', '127.0.0.1:1']
  const { status, stderr } = await icebridge(args)
  expect(status).not.toBe(0)
  expect(stderr).toContain("'--standalone' cannot be used with")
})
