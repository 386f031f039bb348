// Mutated values and schemas of every format come back from a Parquet file byte for byte.
import fc from 'fast-check'
import { beforeAll, describe, expect, test } from 'vitest'
import { initCompression } from '../../schemas/kafka/compression.ts'
import type { WriterSchema } from '../../schemas/values/format.ts'
import { codecFor } from '../../schemas/values/formats.ts'
import { Dice } from '../support/dice.ts'
import { record, referenceType } from '../unit/avro/reference.ts'
import { sampleRecord } from '../unit/avro/samples.ts'
import { sampleSchema, sampleValues } from '../unit/protobuf/samples.ts'
import { fuzz, RUNS, SEED } from './fuzzer.ts'
import { mutate } from './mutations.ts'
import { roundTrip, schemaOf } from './round-trip.ts'

beforeAll(initCompression)

interface Corpus {
  readonly schema: WriterSchema
  readonly values: readonly Buffer[]
  readonly schemaWords: readonly string[]
  readonly valueWords?: readonly string[]
}

const wordsOf = (text: string): string[] => text.trim().split(/\s+/)

/** The same types stand once as columns, and once in the JSON text of a recursive part. */
function avroCorpus(): Corpus {
  const sample = sampleRecord(5)
  const type = referenceType(sample.schema)
  const bodies = fc.sample(sample.values, { seed: 1, numRuns: 6 }).map((it) => type.toBuffer(it))
  const price = { type: 'bytes', logicalType: 'decimal', precision: 9, scale: 2 }
  const gaps = { type: 'array', items: 'null' }
  const node = record('Node', { next: ['null', 'Node'], payload: sample.schema, price, gaps })
  const rest = Buffer.of(2, 7, 6, 0)
  return {
    schema: schemaOf('AVRO', node),
    values: bodies.map((body) => Buffer.concat([Buffer.of(2, 0), body, rest, body, rest])),
    schemaWords: wordsOf(`"null" "Node" "long" "bytes" "fixed" "enum" "map" "array" "record" [] {}
      "size":0, "size":2147483647, "scale":-2147483648, "precision":38, "logicalType":"uuid",
      "logicalType":"timestamp-nanos", "namespace":"", "iceberg-field-name":"", __proto__ _kafka_ \\ud800`),
  }
}

function protobufCorpus(): Corpus {
  const { text, type } = sampleSchema(2)
  return {
    schema: { ...schemaOf('PROTOBUF', text), message: 'Outer' },
    values: sampleValues(type, 1, 6),
    schemaWords: wordsOf(`message enum oneof group repeated optional map<string,Outer> Outer { } ;
      google.protobuf.Struct google.protobuf.Timestamp [packed=false] 536870911 __proto__ /* //`),
  }
}

function jsonCorpus(): Corpus {
  const properties = {
    id: { type: 'integer' },
    at: { type: 'string', format: 'date-time' },
    key: { type: 'string', format: 'uuid' },
    price: { type: ['number', 'string', 'null'] },
    stock: { additionalProperties: { $ref: '#/$defs/counts' } },
    replies: { items: { $ref: '#' } },
  }
  const $defs = { counts: { oneOf: [{ items: { type: 'number' } }] } }
  const values = [
    '{"id":9007199254740993,"at":"2026-01-02T03:04:05.678+01:00","price":12.50,"more":{"a":[true]}}',
    '{ "stock": {"a": [1, 2e3], "\\u00e9\\/": []}, "replies": [{"id": -0}], "price": null }\n',
    '{"key":"123e4567-e89b-12d3-a456-426614174000","price":"\\uD83D\\uDE00é","l":[{"x":1},{}]}',
    '[1,"two",null]',
  ]
  return {
    schema: schemaOf('JSON', { $id: 'https://example.com/a', properties, $defs }),
    values: values.map((value) => Buffer.from(value)),
    schemaWords: wordsOf(`"$ref":"#", "$anchor":"a", "allOf":[{}], "enum":[1,"a"], "type":"array",
      "prefixItems":[{}], "format":"date", "properties" "items" true null __proto__ ~1 % \\ud800`),
    valueWords: wordsOf(`{ } [ ] , : " null true 1e999 -0.0 1E+2 9223372036854775808 \\ud800 \\u0000
      \\n "id":1, "ID":2, "":{}, "__proto__":[], "_kafka_key":1, 23:59:60Z`),
  }
}

/** Puts one name or number in another's place, which keeps the syntax where a mutation seldom does. */
function withWordSwapped(text: string, dice: Dice): string {
  const found = [...text.matchAll(/[\w$#/.-]+/g)]
  const { index, 0: word } = dice.pick(found)
  return text.slice(0, index) + dice.pick(found)[0] + text.slice(index + word.length)
}

describe.each([
  ['Avro', avroCorpus()],
  ['Protobuf', protobufCorpus()],
  ['JSON', jsonCorpus()],
])('%s', (_name, { schema, values, schemaWords, valueWords = [] }) => {
  test('the values to mutate are good ones', () => {
    expect(roundTrip(schema, values).deadLetters).toBe(0)
  })

  // Between good rows, which a bad one that is not wholly rolled back would damage.
  test('any value replays', async () => {
    const parse = (value: Buffer): unknown =>
      roundTrip(schema, [...values.slice(0, 1), value, ...values.slice(1, 2)])
    expect((await fuzz({ seeds: values, words: valueWords, parse })).refused).toBe(0)
  })

  test('files of many bad values replay, also under a schema with words swapped', () => {
    for (let seed = SEED; seed < SEED + RUNS / 5; seed++) {
      const dice = new Dice(seed)
      let { text } = schema
      for (let left = dice.below(3); left > 0; left--) text = withWordSwapped(text, dice)
      const bad = Array.from({ length: 100 }, () =>
        mutate(dice, { seeds: values, words: valueWords }),
      )
      const write = (): unknown => roundTrip({ ...schema, text }, [...bad, ...values])
      expect(write, `FUZZ_SEED=${seed} FUZZ_RUNS=1`).not.toThrow()
    }
  })

  test('any schema is refused, or the values replay under it', async () => {
    const parse = (text: Buffer): void => {
      const mutated = { ...schema, text: text.toString() }
      codecFor(mutated)
      roundTrip(mutated, values)
    }
    await fuzz({ seeds: [schema.text], words: schemaWords, parse })
  })
})

test('any Protobuf descriptor is refused, or the values replay under it', async () => {
  const { base64, type } = sampleSchema(3)
  const values = sampleValues(type, 1, 4).map((value) => Buffer.concat([Buffer.of(0), value]))
  const parse = (descriptor: Buffer): void => {
    const schema = schemaOf('PROTOBUF', descriptor.toString('base64'))
    codecFor(schema)
    roundTrip(schema, values)
  }
  await fuzz({ seeds: [Buffer.from(base64, 'base64')], parse })
})
