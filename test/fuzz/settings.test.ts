// Mutated settings are read or refused: files, each setting's value, and connectors' JSON.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { PACKAGE_ROOT } from '../../runtime/built.ts'
import { GivenSettings } from '../../runtime/config/sources.ts'
import { configIn, readJson } from '../../runtime/connect/requests.ts'
import { COMMON_SETTINGS, problemsOf } from '../../runtime/connectors/classes.ts'
import { discoverPlugins } from '../../runtime/host/discovery.ts'
import { isConnector } from '../../runtime/host/parts.ts'
import { workerSettings } from '../../runtime/host/settings.ts'
import { parseSetting, type Setting } from '../../runtime/settings.ts'
import type { IcebridgeError } from '../../schemas/errors.ts'
import { scratchFolder } from '../support/cleanup.ts'
import { fuzz, RUNS } from './fuzzer.ts'

const WORDS = [
  ...' \t\r\n\\"\'=:,;.#*+?|/@%-()[]{}\0\ufeff',
  '..',
  '\\\n',
  '\\u',
  '1e999',
  'null',
  '__proto__',
]

/** A setting's seeds are its default, its choices, and those of these that it accepts. */
const VALUES = [
  ...[
    '1',
    '100000',
    '0.5',
    'true',
    'orders',
    'a.b',
    'a,b',
    'orders-.*',
    'a:1001',
    '1001:9201,1002:9202',
  ],
  ...['localhost:9092,[::1]:9093', 'http://user:secret@localhost:8081/path', 's3://bucket/prefix'],
  ...[
    'file:///data',
    'postgres://localhost/db',
    'redis://localhost:6379',
    'alice:a-long-enough-secret',
  ],
  ...[
    'day(ts),bucket(16,id)',
    'id,ts desc',
    'amount=0..1000, qty=1..',
    'sku=/[A-Z]{2,4}/',
    'a=b',
    '1=kafka-1:9092,2=kafka-2:9092',
    'http://localhost:8181/api',
  ],
  ...['User:alice;User:bob', 'id long, tags list<string>', '{"type":"string"}'],
  'org.apache.kafka.common.security.plain.PlainLoginModule required username="a" password="b";',
]

const plugins = await discoverPlugins([])
const parts = plugins.flatMap((plugin) => plugin.parts)
const connectors = parts.filter(isConnector)
const ofWorkers = workerSettings(parts)
const SETTINGS = [
  ofWorkers,
  COMMON_SETTINGS,
  ...plugins.map(({ topicSettings }) => topicSettings),
  ...connectors.map(({ config }) => config),
].flatMap((settings) => Object.entries<Setting<unknown>>(settings))

function seedsOf(key: string, setting: Setting<unknown>): string[] {
  return [setting.fallback ?? [], setting.choices ?? [], VALUES].flat().filter((value) => {
    try {
      parseSetting(key, setting, value)
      return true
    } catch {
      return false
    }
  })
}

/** `parseSetting` wraps whatever a parser throws, even a slip of the parser's own. */
function parseStrictly(key: string, setting: Setting<unknown>, text: string): void {
  try {
    parseSetting(key, setting, text)
  } catch (error) {
    const { cause } = error as IcebridgeError
    const isSlip = [TypeError, RangeError, URIError].some((type) => cause instanceof type)
    throw isSlip ? cause : error
  }
}

test.for(SETTINGS)('the value of %s', async ([key, setting]) => {
  const seeds = seedsOf(key, setting)
  expect(seeds, 'Add a valid value to VALUES').not.toEqual([])
  const parse = (input: Buffer): void => parseStrictly(key, setting, String(input))
  await fuzz({ seeds, words: WORDS, parse, runs: Math.ceil(RUNS / 10) })
})

test('a .properties file', async () => {
  const file = join(await scratchFolder('fuzz'), 'worker.properties')
  const terse = 'rest.port : 81\\\r\n  84\r\n! note\r\ndata.dir=C:\\\\d\\u00e4ta\r\n'
  const utf16 = Buffer.from(`\ufeff${terse}`, 'utf16le')
  const shipped = readFileSync(new URL('config/worker.properties', PACKAGE_ROOT))
  await fuzz({
    seeds: [shipped, terse, utf16, Buffer.from(utf16).swap16()],
    words: WORDS,
    parse(input) {
      writeFileSync(file, input)
      new GivenSettings({ file, env: {}, overrides: {} }).refuseUnknownKeys(Object.keys(ofWorkers))
    },
  })
})

test.for(connectors.map((part) => [part.name, part] as const))(
  'the JSON of %s',
  async ([, part]) => {
    const values = Object.entries(part.config).map(([key, one]) => [key, seedsOf(key, one)[0]])
    const config = {
      'connector.class': part.name,
      'tasks.max': 2,
      x: null,
      ...Object.fromEntries(values),
    }
    await fuzz({
      seeds: [JSON.stringify(config)],
      runs: Math.ceil(RUNS / 4),
      words: WORDS,
      parse: (body) => problemsOf(part, configIn(readJson(String(body)))),
    })
  },
)
