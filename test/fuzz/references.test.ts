// Mutated references, as the registry lists them and as schemas use them, are refused or replay.
import { beforeAll, describe, expect, test } from 'vitest'
import { resolveSchema } from '../../plugins/formats/resolve.ts'
import { initCompression } from '../../schemas/kafka/compression.ts'
import type { WriterSchema } from '../../schemas/values/format.ts'
import { codecFor } from '../../schemas/values/formats.ts'
import { record } from '../unit/avro/reference.ts'
import { clientOf, reply, serve } from '../unit/formats/scripted.ts'
import { fuzz, RUNS } from './fuzzer.ts'
import { roundTrip } from './round-trip.ts'

beforeAll(initCompression)

interface Family {
  readonly type: string
  /** By name, each after what it refers to. */
  readonly files: Readonly<Record<string, object | string>>
  readonly value: Buffer
  readonly words: string
}

const FAMILIES: readonly Family[] = [
  {
    type: 'AVRO',
    files: {
      unit: { type: 'enum', name: 'Unit', namespace: 'shop', symbols: ['EUR', 'USD'] },
      'shop.Money': record('shop.Money', { unit: 'Unit', cents: 'long', rest: ['null', 'Money'] }),
      order: record('Order', { price: 'shop.Money', units: { type: 'map', values: 'unit' } }),
    },
    value: Buffer.from('020a020004000202610000', 'hex'),
    words: 'shop. Money Order Unit unit "null" "long" . [] "namespace":"", __proto__',
  },
  {
    type: 'PROTOBUF',
    files: {
      'unit.proto': 'syntax = "proto2"; package shop.base; enum Unit { EUR = 0; USD = 1; }',
      'money.proto': `syntax = "proto3"; package shop; import public "unit.proto";
        message Money { base.Unit unit = 1; int64 cents = 2; Money rest = 3; }`,
      'order.proto': `syntax = "proto3"; import "money.proto";
        message Order { shop.Money price = 1; map<string, .shop.base.Unit> units = 2; }`,
    },
    value: Buffer.from('000a08080110051a02100212050a01611001', 'hex'),
    words: 'shop. base. Money Order Unit . google.protobuf google.protobuf.Value extend weak { } ;',
  },
  {
    type: 'JSON',
    files: {
      'base/unit.json': { $defs: { 'a/b': { $anchor: 'unit', enum: ['EUR', 'USD'] } } },
      'money.json': {
        $id: 'money.json',
        properties: { unit: { $ref: 'base/unit.json#unit' }, rest: { $ref: '#' } },
      },
      'order.json': {
        properties: {
          price: { allOf: [{ $ref: 'money.json' }] },
          units: { additionalProperties: { $ref: 'base/unit.json#/$defs/a~1b' } },
        },
      },
    },
    value: Buffer.from('{"price":{"unit":"USD","rest":{"cents":2}},"units":{"a":"EUR"}}'),
    words: 'money.json ../ // # #/ % ~ : "$id":"", "$ref":"#", /constructor /__proto__ \\ud800',
  },
]

const BETWEEN_FILES = '\n=====\n'

function textOf({ files }: Family): string {
  const entries = Object.entries(files).map(
    ([name, file]) => `${name}\n${typeof file === 'string' ? file : JSON.stringify(file)}`,
  )
  return entries.join(BETWEEN_FILES)
}

/** A file's first line is its name, and the last file is the schema itself. */
function schemaIn(type: string, text: string): WriterSchema {
  const references = text.split(BETWEEN_FILES).map((file) => {
    const [name = '', ...lines] = file.split('\n')
    return { name, text: lines.join('\n') }
  })
  return { type, text: references.pop()?.text ?? '', references }
}

describe.for(FAMILIES)('$type', (family) => {
  const { type, value, words } = family

  test('the references to mutate are good ones', () => {
    const { deadLetters, mapping } = roundTrip(schemaIn(type, textOf(family)), [value])
    expect(deadLetters).toBe(0)
    expect(mapping.columns).toMatchObject([
      { name: 'price', type: { kind: 'struct' } },
      { name: 'units', type: { kind: 'map' } },
    ])
  })

  test('any references are refused, or the values replay under them', async () => {
    const parse = (text: Buffer): void => {
      const schema = schemaIn(type, text.toString())
      codecFor(schema)
      roundTrip(schema, [value])
    }
    await fuzz({ seeds: [textOf(family)], words: [...words.split(' '), BETWEEN_FILES], parse })
  })
})

test('any answers of a registry give a schema, an unknown one or an outage', async () => {
  const referring = (...versions: number[]): string =>
    JSON.stringify({
      schema: '"int"',
      schemaType: 'AVRO',
      references: versions.map((version) => ({ name: `n${version}`, subject: 'subject', version })),
    })
  // Each line answers one request, and the last answers all the rest.
  let answers: string[] = []
  const { url } = await serve({}, (response) =>
    reply(answers.length > 1 ? answers.shift() : answers[0])(response),
  )
  const client = clientOf(url)
  await fuzz({
    seeds: [[referring(1, 2), referring(2, 3), referring(1), referring()].join('\n')],
    words: ['\\ud800', '../', '?', '#', '%', '-1', '1e999', '0.5', 'null', '[]', '{},', '\n'],
    runs: Math.ceil(RUNS / 2),
    parse(input) {
      answers = input.toString().split('\n')
      return resolveSchema(client, 1)
    },
  })
})

test.for([
  ['without end', 1, /over 500 references/],
  ['with long names', 2 ** 20, /over \d+ bytes/],
] as const)('a chain of references %s is given up', async ([, nameLength, reason]) => {
  let version = 0
  const name = 'n'.repeat(nameLength)
  const { url } = await serve({}, (response) =>
    reply({ schema: '', references: [{ name, subject: '\ud800', version: ++version }] })(response),
  )
  expect(await resolveSchema(clientOf(url), 1)).toEqual({
    kind: 'unknown',
    reason: expect.stringMatching(reason),
  })
})
